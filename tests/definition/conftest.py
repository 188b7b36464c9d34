import json
from pathlib import Path
from textwrap import dedent

import pytest

from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import validate

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


class Desk:
    """A home to write definitions in, which is `workflows` in the current folder."""

    def __init__(self, root):
        root.mkdir(parents=True)
        self.root = root
        self.home = Home(root)

    def write(self, file, content="", executable=False):
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        if executable:
            path.chmod(0o755)
        return path

    def action(self, name="A_DO", code="action.py", **manifest):
        self.write(f"actions/{name}/action.json", json.dumps({"name": name, **manifest}, indent=2))
        if code:
            self.write(f"actions/{name}/{code}", "raise SystemExit('imported')\n")

    def check_text(self, text, name="flow"):
        return validate(self.home, self.write(f"{name}.workflow.yaml", text), self.home.config())

    def check(self, steps=None, name="flow", **top):
        """Validate a definition given as data. A step with no kind or `uses` is a pure command."""
        pure = {"kind": "command", "argv": ["true"], "side_effects": ["none"]}
        steps = {
            key: step if {"kind", "uses"} & step.keys() else pure | step
            for key, step in (steps or {"a": {}}).items()
        }
        data = {"version": 2, "name": name, "runs_on": "local", **top, "steps": steps}
        return self.check_text(json.dumps(data, indent=2), name)

    def bundle(self, steps=None, **top):
        return build_bundle(self.check(steps, **top), self.home.config())


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path / "workflows")


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the sample files are not beside this checkout")
    return SAMPLES
