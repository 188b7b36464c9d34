import re
from pathlib import Path

from wfq.definition.connections.classifying import Target
from wfq.definition.reader import read_yaml

PAGE = (Path(__file__).parents[2] / "docs" / "types.md").read_text(encoding="utf-8")


def test_the_example_gives_the_error_shown(desk):
    example = re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]
    (issue,) = desk.check_text(example, "digest").issues
    assert f"```\n{issue}\n```" in PAGE


def test_the_pairs_have_the_classes_shown():
    rows = re.findall(r"^\| `(\{.*)` \| `(\{.*)` \| `(\w+)` \|$", PAGE, re.MULTILINE)
    assert len(rows) > 10
    for source, target, shown in rows:
        fit = Target(read_yaml(target).value).fit(read_yaml(source).value)
        assert fit.verdict == shown, (source, target)
