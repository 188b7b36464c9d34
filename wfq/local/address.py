"""How commands and clients find the `wfq up` that serves a home.

It holds a lock for as long as it lives, so a file that it left behind points nobody anywhere.
"""

import fcntl
import json
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.settings import Settings

_START_SECONDS = 60


@dataclass(frozen=True)
class Address:
    redis_url: str
    prefix: str
    follows_home: bool = False  # a private Redis, whose deployments are the home's files
    flower_url: str | None = None
    web_url: str | None = None
    login_url: str | None = None


def find_fleet(settings: Settings) -> Address | None:
    """WFQ_REDIS_URL, else the home's `wfq up`, waiting for one that is still starting.

    With WFQ_URL naming another fleet, a command must not act on this machine in its place.
    """
    if settings.redis_url:
        return Address(settings.redis_url, settings.prefix)
    address = _served_here(settings)
    if settings.url and not (
        address and _port_here(settings.url) == _port_here(address.web_url) != ""
    ):
        raise FleetUnavailable(
            "This command needs WFQ_REDIS_URL, and only WFQ_URL is set, which serves deploy, "
            "rollback, undeploy, deployments and pull. Set WFQ_REDIS_URL to that fleet's Redis, or "
            "unset WFQ_URL to work on this machine."
        )
    return address


def own_up(settings: Settings, redis_url: str, prefix: str) -> Address | None:
    """This home's `wfq up`, if it serves that fleet, whatever WFQ_REDIS_URL says."""
    up = _served_here(settings)
    return up if up and (up.redis_url, up.prefix) == (redis_url, prefix) else None


def _port_here(url: str | None) -> str:
    found = re.match(r"\s*http://(?:localhost|127\.0\.0\.1):([0-9]+)", url or "")
    return found[1] if found else ""


def _served_here(settings: Settings) -> Address | None:
    give_up = time.monotonic() + _START_SECONDS
    while _is_locked(settings.state_dir / "up.lock"):
        try:
            return Address(**json.loads((settings.state_dir / "up.json").read_bytes()))
        except FileNotFoundError:
            if time.monotonic() > give_up:
                raise FleetUnavailable(
                    f"The `wfq up` for {settings.home} has not become ready. See its log."
                ) from None
            time.sleep(0.05)
    return None


def require_fleet(settings: Settings) -> Address:
    if address := find_fleet(settings):
        return address
    raise FleetUnavailable(
        f"No fleet serves {settings.home}. Start one with `wfq up`, or set WFQ_REDIS_URL to the "
        "Redis of one that is running."
    )


@contextmanager
def serving(settings: Settings) -> Iterator[None]:
    """Be the one `wfq up` of this home."""
    published = settings.make_state_dir() / "up.json"
    with (settings.state_dir / "up.lock").open("w") as lock:
        for tries_left in reversed(range(10)):  # A reader holds the lock for an instant.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not tries_left:
                    raise WfqError(
                        f"Another `wfq up` already serves {settings.home}. Use it, or stop it."
                    ) from None
                time.sleep(0.02)
        published.unlink(missing_ok=True)
        try:
            yield
        finally:
            published.unlink(missing_ok=True)


def owner_key(settings: Settings) -> str:
    """What logs the owner in to the pages. It is kept, so that a login outlasts a restart."""
    path = settings.state_dir / "owner-key"
    if not path.exists():
        write_private(path, secrets.token_urlsafe(24))
    return path.read_text().strip()


def publish(settings: Settings, address: Address) -> None:
    write_private(settings.state_dir / "up.json", json.dumps(asdict(address)))


def write_private(path: Path, text: str) -> None:
    """Replace a file that holds a password, so that only its owner can ever read it."""
    draft = path.with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    draft.replace(path)


def _is_locked(path: Path) -> bool:
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False
