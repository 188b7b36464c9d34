import re
from pathlib import Path

from wfq.definition.format.flow import When
from wfq.definition.format.steps import STEP_KINDS
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.definition.format.workflow import Workflow

PAGE = (Path(__file__).parents[2] / "docs" / "definitions.md").read_text(encoding="utf-8")


def test_the_example_is_valid_and_runnable(desk):
    example = re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]
    verdict = desk.check_text(example, "disk-report")
    assert (verdict.issues, verdict.warnings, verdict.unrunnable) == ([], [], [])


def test_every_field_is_on_the_page():
    parts = (Workflow, When, *STEP_KINDS.values(), *TRIGGER_TYPES.values())
    keys = {key for part in parts for key in part.written_keys()} - {"type", "ref"}
    assert {key for key in keys if f"`{key}`" not in PAGE} == set()
