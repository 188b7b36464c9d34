import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.waiting import wait_until
from wfq.model.config import Config

ROOT = Path(__file__).parents[1]


def block(page, language, index=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[index]


def test_the_readmes_first_workflow_runs_as_shown(offline):
    offline.write("hello.workflow.yaml", block("README.md", "yaml"))
    for words in (("validate", "hello"), ("run", "hello", "--input", '{"name": "Ada"}')):
        done = offline.wfq(*words)
        assert done.returncode == 0
        assert done.stdout in block("README.md", "console")
    _, ready = offline.up("--no-flower")

    def run(*argv, **env):
        how = {
            "cwd": offline.folder,
            "env": offline.env | env,
            "capture_output": True,
            "text": True,
        }
        done = subprocess.run(argv, **how)
        assert done.returncode == 0, done
        return done

    run(sys.executable, "-c", block("README.md", "python"))

    curl = block("README.md", "sh", 1).replace("http://127.0.0.1:8700", ready["web_url"])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = run("sh", "-ec", curl, PATH=path, no_proxy="*")
    assert json.loads(done.stdout)["output"] == {"text": "HELLO ADA"}, done
    assert f"{ready['web_url']}/v1/workflows/hello/runs" in done.stderr

    producer = block("docs/celery.md", "python").replace("wfq:", offline.prefix)
    no_wfq = "import sys; sys.modules['wfq'] = None\n"
    run(sys.executable, "-c", no_wfq + producer, WFQ_REDIS_URL=ready["redis_url"])
    wait_until(lambda: "greet-ada" in [line["occurrence_key"] for line in offline.ledger()])
    assert {line["status"] for line in offline.ledger()} == {"succeeded"}


def test_the_tutorial_runs_as_shown(offline):
    """Each line shown under a command is in its output, with … for whatever varies."""
    page = (ROOT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.DOTALL)
    assert len(blocks) > 5
    for prose, language, text in blocks:
        if "Leave `wfq up` running" in prose:
            offline.up("--no-flower", "--no-web")
        if language == "yaml":
            offline.write(re.findall(r"`workflows/(\S+)`", prose)[-1], text)
            continue
        for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ wfq ", text)[1:]):
            done = offline.wfq(*shlex.split(command))
            assert shown or done.returncode == 0, done.stderr
            for line in shown:
                wanted = ".*".join(re.escape(part.strip()) for part in line.split("…"))
                assert re.search(wanted, done.stdout + done.stderr), done


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (file or page.name)).read_text(errors="replace")  # or a picture
            headings = re.findall(r"(?m)^#+ (.*)", text)
            slugs = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
            assert anchor in {"", *slugs}, (page.name, file, anchor)


def test_the_command_table_has_every_command_and_flag_that_help_has(offline):
    table = (ROOT / "docs/cli.md").read_text().split("\n## ")[0]
    documented = {}
    for name, usage in re.findall(r"^\| `([a-z]+)([^`]*)`", table, re.MULTILINE):
        documented.setdefault(name, set()).update(re.findall(r"--[a-z-]+", usage))
    assert documented == {c["name"]: set(c["flags"]) for c in offline.json("help")["commands"]}


def test_the_configuration_shown_is_the_default_one(offline):
    shown = block("docs/fleet.md", "toml")
    offline.write("wfq.toml", shown)
    config = offline.home.config()
    assert config == Config()
    tables = (config.periods, config.retention, config.ceilings, config.schedules)
    assert re.findall(r"^(\w+) =", shown, re.MULTILINE) == [k for t in tables for k in vars(t)]
