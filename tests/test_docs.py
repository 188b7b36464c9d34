import re
import subprocess
import sys
from pathlib import Path

from wfq.cli.catalog import COMMANDS
from wfq.model.config import Config

ROOT = Path(__file__).parents[1]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_readmes_first_workflow_runs_as_shown(offline):
    offline.write("hello.workflow.yaml", block("README.md", "yaml"))
    offline.up("--no-flower")
    for words in (("validate", "hello"), ("run", "hello", "--input", '{"name": "Ada"}')):
        done = offline.wfq(*words)
        assert done.returncode == 0
        assert done.stdout in block("README.md", "console")
    python = [sys.executable, "-c", block("README.md", "python")]
    subprocess.run(python, cwd=offline.folder, env=offline.env, check=True)


def test_the_command_table_has_every_command_and_flag():
    table = (ROOT / "docs/cli.md").read_text().split("\n## ")[0]
    usages = dict(re.findall(r"^\| `([a-z]+)([^`]*)`", table, re.MULTILINE))
    documented = {name: set(re.findall(r"--[a-z-]+", usage)) for name, usage in usages.items()}
    assert documented == {c.name: {f for f in c.flags if f.startswith("--")} for c in COMMANDS}


def test_the_configuration_shown_is_the_default_one(offline):
    shown = block("docs/fleet.md", "toml")
    offline.write("wfq.toml", shown)
    config = offline.home.config()
    assert config == Config()
    tables = (config.periods, config.retention, config.ceilings)
    assert re.findall(r"^(\w+) =", shown, re.MULTILINE) == [k for t in tables for k in vars(t)]
