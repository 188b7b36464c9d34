import json

import pytest

from wfq.cli.main import main

SHOP = {
    "actions/A_PRICE/action.json",
    "actions/A_PRICE/action.py",
    "core/log.workflow.yaml",
    "prompts/ask.md",
    "shop/eu/order.fixtures.yaml",
    "shop/eu/order.workflow.yaml",
    "shop/eu/pack.sh",
}


@pytest.fixture
def wfq(offline, capsys, monkeypatch):
    monkeypatch.chdir(offline.folder)

    def call(*words, exits=0):
        code = main([*words, "--json"])
        reply = json.loads(capsys.readouterr().out)
        assert code == exits, reply
        return reply

    return call


@pytest.fixture
def out(offline, wfq):
    """The export of the workspace `shop`."""
    offline.action("A_PRICE", "execute = print")
    offline.action("A_UNUSED", "")
    offline.write("prompts/ask.md", "Go on?")
    offline.write("shop/eu/pack.sh", "echo {}").chmod(0o755)
    offline.write("shop/eu/order.fixtures.yaml", "fixtures: []")
    offline.write("wfq.toml", "")
    offline.define("core/log")
    offline.define("shopping/other")
    steps = {
        "price": {"uses": "A_PRICE"},
        "note": {"uses": "A_EXAMPLE_FORMAT"},
        "ask": {"kind": "human", "prompt_file": "prompts/ask.md"},
        "pack": {"kind": "command", "argv": ["./pack.sh"], "side_effects": ["none"]},
        "log": {"kind": "workflow", "workflow": "core/log"},
    }
    offline.define("shop/eu/order", steps, files=["../../wfq.toml"])
    assert wfq("export", "shop", "out")["linked"] == ["core/log"]
    offline.define("shop/eu/order", steps)
    wfq("export", "shop", "--force", "out")
    return offline.folder / "out"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_a_workspace_makes_the_round_trip(wfq, out):
    assert contents(out).keys() == SHOP
    new = out.with_name("new")
    wfq("import", "out", "--dir", "new", "--dry-run")
    assert not new.exists()
    wfq("import", "out", "--dir", "new")
    assert contents(new) == contents(out)
    assert (new / "shop/eu/pack.sh").stat().st_mode & 0o100
    assert {f["change"] for f in wfq("import", "out", "--dir", "new")["files"]} == {"unchanged"}


def test_all_takes_every_workspace(wfq, out):
    assert wfq("export", "--all", "all")["workflows"][-1] == "shopping/other"
    assert "Did you mean shop?" in wfq("export", "shp", "x", exits=1)["error"]
    assert "in the home" in wfq("export", "shop", "workflows/copy", exits=1)["error"]
    wfq("export", "shop", exits=2)


@pytest.mark.parametrize("file", ["core/log.workflow.yaml", "actions/A_PRICE"])
def test_a_reference_must_lead_into_the_folder_or_the_home(wfq, out, file):
    (out / file).rename(out.with_name("away"))
    assert "Nothing was imported" in wfq("import", "out", "--dir", "new", exits=1)["error"]
    assert not out.with_name("new").exists()
    wfq("import", "out")


def test_a_file_that_differs_is_replaced_only_by_force(offline, wfq, out):
    prompt = offline.write("prompts/ask.md", "Mine")
    (offline.home.root / "core/log.workflow.yaml").unlink()
    before = contents(offline.home.root)
    assert "--force" in wfq("import", "out", exits=1)["error"]
    assert contents(offline.home.root) == before
    wfq("import", "out", "--force")
    assert prompt.read_text() == "Go on?"


@pytest.mark.parametrize("link", ["shop", "prompts/ask.md"])
def test_nothing_is_written_through_a_link_out_of_the_home(wfq, out, link):
    new, elsewhere = out.with_name("new"), out.with_name("elsewhere")
    (new / "prompts").mkdir(parents=True)
    elsewhere.mkdir()
    (new / link).symlink_to(elsewhere if link == "shop" else elsewhere / "ask.md")
    assert "link" in wfq("import", "out", "--dir", "new", "--force", exits=1)["error"]
    assert contents(elsewhere) == contents(new) == {}


def test_an_import_may_not_break_a_workflow_that_stays(offline, wfq, out):
    offline.define("till", {"price": {"uses": "A_PRICE", "with": {"n": 1}}})
    stricter = {"input": {"n": {"type": "string"}}}
    (out / "actions/A_PRICE/action.json").write_text(json.dumps(stricter))
    assert "leave till" in wfq("import", "out", "--force", exits=1)["error"]


def test_the_homes_broken_override_stops_an_import(offline, wfq, out):
    offline.write("actions/A_EXAMPLE_FORMAT/action.json", "{")
    assert "A_EXAMPLE_FORMAT" in wfq("import", "out", exits=1)["error"]
