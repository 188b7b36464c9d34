"""What went wrong with Redis, as an error that names the cause and the mend."""

import re

import redis
from redis.sentinel import MasterNotFoundError

from wfq.ledger.endpoint import Endpoint
from wfq.ledger.scripts import FORMAT
from wfq.model.errors import AccessDenied, FleetUnavailable, NewerFormat, RedisFull

_REPLICA = "is a read-only replica. Wait for the failover, or name the primary in WFQ_REDIS_URL"
_BY_CODE = {
    "LOADING": "is still loading its data. Wait for it",
    "BUSY": "is busy with a script. Wait for it, or end it with SCRIPT KILL",
    "MISCONF": "cannot write to its disk, and takes no writes. Free space there; its log says more",
    "READONLY": _REPLICA,
    "MASTERDOWN": _REPLICA,
    "UNBLOCKED": _REPLICA,
    "NOREPLICAS": "has fewer replicas in step than its min-replicas-to-write. Bring one back",
}
# Sentinel's errors, and TLS's, reach wfq only as text.
_DENIALS = {
    r"certificate verify failed: ((?:Hostname|IP address) mismatch.*?)\.? \(": (
        "has a certificate for another name ({}). Reach it by a name that the certificate has"
    ),
    r"certificate verify failed: (.*?) \(": (
        "has a certificate that cannot be trusted ({}). "
        "Name its CA's file with ?ssl_ca_certs= in WFQ_REDIS_URL, or renew it"
    ),
    r"alert (certificate \w+|unknown ca|bad certificate)": (
        "did not accept this client's certificate ({}). "
        "Give one that its CA signed, with ?ssl_certfile= and &ssl_keyfile= in WFQ_REDIS_URL"
    ),
    r"(PEM lib|no certificate or crl found|key values mismatch)": (
        "was not tried, since a file in WFQ_REDIS_URL is not the certificate or key that it "
        "should be ({}). Check ssl_ca_certs, ssl_certfile and ssl_keyfile"
    ),
    r"No master found.*AuthenticationError": (
        "has sentinels that refused the login. "
        "Check sentinel_username and sentinel_password in WFQ_REDIS_URL"
    ),
    r"unknown command .HGET.": (
        "keeps no data, so it is probably a sentinel. "
        "Write WFQ_REDIS_URL like redis+sentinel://:password@host1,host2/name/0"
    ),
    r"((?:[Nn]o permissions to|can't (?:run|access|publish)) .*?)(?: script:|$)": (
        "forbids this user something that wfq needs ({}). "
        "Give it the ACL rules in docs/redis.md, for the prefix in WFQ_PREFIX"
    ),
}


def explain(error: Exception, endpoint: Endpoint) -> FleetUnavailable:
    code, text = getattr(error, "status_code", None), str(error).rstrip(".")
    if code == "NEWERFORMAT":
        return newer_format(endpoint.address, int(text.split()[1]))
    if code == "OOM":
        return full(endpoint.address)
    if denial := _denial(error, text):
        return AccessDenied(f"Redis at {endpoint.address} {denial}.")
    return FleetUnavailable(f"Redis at {endpoint.address} {_problem(error, code, text, endpoint)}.")


def newer_format(address: str, stored: int) -> NewerFormat:
    return NewerFormat(
        f"The fleet at {address} stores format {stored}, and this wfq reads up to {FORMAT}. "
        "Upgrade wfq on this machine."
    )


def full(address: str) -> RedisFull:
    return RedisFull(
        "busy",
        f"Redis at {address} is nearly out of memory, so it takes no new run or deployment. Raise "
        "its maxmemory, or wait for old runs to pass their retention. Then try again.",
    )


def _denial(error: Exception, text: str) -> str | None:
    if isinstance(error, redis.AuthenticationError):
        return "refused the login. Check the user and password in WFQ_REDIS_URL"
    for pattern, denial in _DENIALS.items():
        if found := re.search(pattern, text):
            return denial.format(*found.groups())
    return None


def _problem(error: Exception, code: str | None, text: str, endpoint: Endpoint) -> str:
    if code in _BY_CODE:
        return _BY_CODE[code]
    if "previous master is now" in text:
        return _REPLICA
    if isinstance(error, MasterNotFoundError):
        return (
            f"does not answer (no sentinel names a live primary for {endpoint.master}). "
            "Wait for the failover, or correct WFQ_REDIS_URL"
        )
    if "max number of clients" in text:
        return "has as many clients as its maxclients allows. Raise that"
    if not isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return f"refused a command: {text}"
    mend = "Start it, or correct WFQ_REDIS_URL"
    if re.search("reset by peer|closed by server|Broken pipe|EOF|SSL", text):
        tls = "it speaks TLS, and whether it wants a client certificate"
        mend += f": check that {tls}" if endpoint.tls else ": a server with TLS needs rediss://"
    return f"does not answer ({text}). {mend}"
