"""Reading a definition of an older format as one of version 2."""

import re
from dataclasses import replace
from typing import Literal

from wfq.definition.format.fields import NAME_PATTERN
from wfq.definition.issues import Findings
from wfq.definition.older.lifting import lift_pipeline, lift_version_one
from wfq.definition.older.moves import OlderFindings
from wfq.definition.phrases import quoted
from wfq.definition.reader import Document
from wfq.definition.structure import Definition, read_definition
from wfq.model.values import Json

Format = Literal["v2", "v1", "pipeline"]

_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_-]{{0,127}}|{NAME_PATTERN}")


def format_of(data: Json) -> Format:
    """Whatever is not plainly older is read as version 2, whose reader names the fault."""
    if not isinstance(data, dict) or data.get("version") == 2:
        return "v2"
    if "actions" in data and "steps" not in data:
        return "pipeline"
    if data.get("version") in (1, "1") and data["version"] is not True:
        return "v1"
    named_so = str(data.get("name")).startswith("P_")
    return "pipeline" if named_so and data.keys().isdisjoint(("version", "steps")) else "v2"


def lift(data: dict[str, Json], findings: OlderFindings) -> dict[str, Json]:
    return (lift_pipeline if format_of(data) == "pipeline" else lift_version_one)(data, findings)


def read_older(document: Document, findings: OlderFindings) -> Definition | None:
    data = lift(document.value, findings)
    name = data.get("name")
    if isinstance(name, str):
        data["name"] = "older"  # These formats allow names that version 2 does not.
    definition = read_definition(replace(document, value=data), findings)
    if definition is None or not isinstance(name, str):
        return definition
    if not _NAME.fullmatch(name):
        cause = f"name is {quoted(name)}, which is not a workflow name."
        findings.error(("name",), "invalid-value", cause, "Use letters, digits, _ and -.")
        findings.set_aside(("name",))
        return definition
    return replace(definition, top=definition.top.model_copy(update={"name": name}))


def check_name(name: str, listed_as: str | None, findings: Findings) -> None:
    """Only a file that a home lists by its place must agree with that place."""
    if listed_as not in (None, name) and findings.readable(("name",)):
        cause = f"The name is {name}, and by its file it is {listed_as}."
        mend = f"Write name: {listed_as}, or rename the file."
        findings.errors.append(findings.issue(("name",), "name-mismatch", cause, mend))
