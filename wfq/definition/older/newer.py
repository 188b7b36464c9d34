"""The values of version 2 that would pass in a key of version 1, which never had them."""

import re

from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.phrases import quoted
from wfq.definition.readings import readings_in
from wfq.model.values import Json

ONLY_VERSION_TWO = "Only version 2 has it. Remove it, run `wfq migrate`, and add it again."

_PATH = r"steps\.[^.]+\.(?:status|error)|index|item|loop\.iteration"


def refuse_tolerance(policy: Json, at: Place, findings: Findings) -> None:
    if isinstance(policy, dict) and policy.get("on_error") == "tolerate":
        cause = f'{dotted(at)}.on_error cannot be "tolerate".'
        findings.error((*at, "on_error"), "invalid-value", cause, ONLY_VERSION_TWO)


def refuse_references(mapping: Json, at: Place, findings: Findings) -> None:
    for reading in readings_in(mapping, at):
        if reading.optional:
            # Version 1 passed it on as written, which a plan has no way to say.
            cause = f"{dotted(reading.place[:-1])} has a default beside its $ref."
            findings.error(reading.place, "invalid-reference", cause, ONLY_VERSION_TWO)
        refuse_path(reading.reference, reading.place, findings)


def refuse_path(path: Json, place: Place, findings: Findings) -> None:
    if isinstance(path, str) and re.fullmatch(_PATH, path):
        cause = f"{quoted(path)} is not a reference in version 1."
        findings.error(place, "invalid-reference", cause, ONLY_VERSION_TWO)
        findings.set_aside(place)
