"""How a command is described."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wfq.cli import arguments as parse

Flags = Mapping[str, Mapping[str, Any]]  # by name, or by names with a space between


class Command(NamedTuple):
    name: str
    summary: str
    handler: str  # module:function, under wfq.cli
    flags: Flags


def switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def value(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


DEFINITION: Flags = {"workflow": value("NAME|PATH", "a workflow's name, or its file")}
RUN: Flags = {"run": value("RUN", "a run's id, or any unique start of it")}
LISTING: Flags = {
    "--since": value("T", "an ISO time or date, or a duration ago such as 2h", type=parse.since),
    "--limit": value("N", "at most this many rows (50)", type=parse.count(1, 10**9), default=50),
}
URL_FLAG: Flags = {
    "--url": value("URL", "the fleet's HTTP API (WFQ_URL), with the token in WFQ_TOKEN")
}
SIGN: Flags = {"--sign": value("FILE", "sign with the key in this file (WFQ_SIGNING_KEY)")}
RATE: Flags = {
    "--rate": value("N/s", "start at most so many a second (or /m, /h)", type=parse.rate)
}
TIMES: Flags = {
    "--cron": value("EXPR", "five fields, in quotes"),
    "--tz": value("TZ", "the cron's time zone, such as Europe/Paris"),
    "--every": value("N", "every N minutes, or a duration such as 2h"),
    "--at": value("ISO", "once, at this time with an offset"),
}
