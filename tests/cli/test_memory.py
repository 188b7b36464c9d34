"""Memory from the outside: runs, fixtures, a Runner and `wfq memory`."""

import json
import re
from pathlib import Path

import pytest

import wfq
from wfq.cli.main import main
from wfq.definition.validate import validate
from wfq.model.settings import Settings
from wfq.monitor.doctor.remembered import remembered
from wfq.monitor.doctor.setup import Setup
from wfq.steps.key_values import prepare
from wfq.tasks.key_values import FleetKeyValues

PAGE = (Path(__file__).parents[2] / "docs/memory.md").read_text()
NUMBERED, NEW_POSTS, FIXTURES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
COUNT = {"uses": "store.increment", "with": {"key": "n"}}


@pytest.fixture
def here(offline, capsys, monkeypatch):
    """Runs a command in this process, and gives its exit status and its JSON."""
    offline.write("numbered.workflow.yaml", NUMBERED)
    monkeypatch.chdir(offline.folder)

    def run(line):
        status = main([*line.split(), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def number(here, name="numbered"):
    return here(f'run {name} --input {{"customer":"a"}}')[1]["output"]["last"]["value"]


def test_a_count_goes_on_across_runs_a_reset_and_a_rename(here):
    assert [number(here), number(here)] == [1, 2]
    here("memory set numbered invoice-number --value 99")
    assert here("rename numbered bills")[0] == 0
    assert number(here, "bills") == 100
    assert here('memory get bills ["last-invoice","a"]')[1]["value"] == 100
    assert here("memory forget bills invoice-number")[1]["forgotten"] == 1
    assert here("memory get bills invoice-number")[0] == 1


def test_a_list_is_typed_as_a_step_writes_it(here, offline):
    put = {"uses": "store.put", "with": {"key": ["a", 7], "value": 1}}
    offline.define("w", {"p": put, "r": {"uses": "sync.record", "with": {"scope": [7], "id": 1}}})
    here("run w")
    assert offline.json("memory", "get", "w", '["a", 7]')["value"] == 1
    assert here("memory get w 1 --scope [7]")[1]["found"]


def test_a_scope_is_shown_rewound_and_forgotten(here, offline):
    record = {"scope": "feed", "id": "a", "position": 7, "local_id": "x"}
    offline.define("w", {"n": COUNT, "r": {"uses": "sync.record", "with": record}})
    here("run w")
    assert here("memory get w a --scope feed")[1]["value"]["local_id"] == "x"
    here("memory set w --scope feed --value 3")
    assert here("memory get w")[1]["scopes"] == [{"scope": "feed", "records": 1, "watermark": 3}]
    for refused in ("forget w", "forget w --scope feed", "set w n", "set ww n --value 1"):
        assert here(f"memory {refused}")[0] != 0
    assert here("memory forget w --scope feed --all")[1]["forgotten"] == 2
    assert here("memory get w")[1]["keys"] == {"n": 1}
    assert here("memory forget w --all")[1]["forgotten"] == 1


def test_each_fixture_has_a_memory_of_its_own(here, offline):
    assert number(here) == 1
    fresh = "  - { input: { customer: a }, expect: { output: { last: { value: 1 } } } }\n"
    offline.write("numbered.fixtures.yaml", FIXTURES + fresh)
    assert here("test numbered")[0] == 0
    assert number(here) == 2


def test_the_feed_that_is_shown_tells_of_each_item_once():
    feeds, told = iter(("ab", "abc", "", "ca")), []

    def fetch(input, ctx):
        return {"body": {"items": [{"id": id, "title": id} for id in next(feeds)]}}

    actions = {
        "A_FETCH_URL": wfq.Action(fetch, side_effects=["read"]),
        "A_TELL": wfq.Action(
            lambda input, ctx: told.append(input["body"]), side_effects=["outbound"]
        ),
    }
    texts = {"new-posts": NEW_POSTS.replace("A_NOTIFY_OWNER", "A_TELL")}
    with wfq.Runner(store=wfq.MemoryStore(), alert=print, definitions=texts, actions=actions) as it:
        for _ in range(4):
            it.start("new-posts").result(60)
    assert sorted(told) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("memory", "said"),
    [
        ("{ cursor: 7 }", "memory is not a list"),
        ("[{ store.set: { key: a } }]", "one of store.put and sync.record"),
        ("[{ store.put: { key: a } }]", "value"),
        ("[{ sync.record: { id: a, ttl: soon } }]", "ttl is not a duration"),
        ("[{ sync.record: { id: a }, workflow: other }]", "calls no workflow"),
    ],
)
def test_a_bad_seed_is_reported_at_its_line(here, offline, memory, said):
    offline.write("numbered.fixtures.yaml", f"fixtures:\n  - memory: {memory}\n")
    status, reply = here("test numbered")
    assert status != 0
    assert re.search(f"fixtures.yaml.*2.*{said}", json.dumps(reply))


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"uses": "store.incr"}, "Did you mean store.increment?"),
        ({"uses": "store.put", "with": {"key": "k", "vaule": 1}}, "vaule"),
        ({"uses": "store.increment", "with": {"key": "k", "ttl": "30"}}, "not a duration"),
        ({"uses": "sync.unseen", "with": {"since": "2026-01-01"}}, "neither an ISO time"),
        (
            {"kind": "agent", "lane": "sol", "prompt": "Go.", "output": {}, "tools": ["store.get"]},
            "cannot be a tool",
        ),
    ],
)
def test_a_misuse_does_not_validate(offline, step, said):
    offline.define("w", {"only": step})
    home = offline.home
    verdict = validate(home, home.path_of("w"), home.config())
    assert said in "\n".join(map(str, verdict.issues))
    assert not verdict.valid


def test_a_runners_memory_lasts_as_long_as_its_store(tmp_path):
    class Own:
        claim = record = staticmethod(lambda run: None)

    def count(store, **how):
        with wfq.Runner(store=store, alert=print, definitions={"numbered": NUMBERED}, **how) as it:
            return it.start("numbered", {"customer": "a"}).result(60)["last"]["value"]

    store = wfq.MemoryStore()
    assert [count(store), count(store), count(wfq.MemoryStore())] == [1, 2, 1]
    assert [count(Own(), state_dir=tmp_path) for _ in range(2)] == [1, 2]
    with pytest.raises(wfq.Refused, match="Give it a state_dir"):
        count(Own())


def test_on_a_fleet_a_rerun_does_not_count_again(fleet):
    fleet.deploy(
        "w",
        {
            "n": COUNT,
            "then": {
                "kind": "command",
                "argv": ["false"],
                "needs": ["n"],
                "output": {},
                "side_effects": ["none"],
            },
        },
    )
    fleet.serve()
    runs = [fleet.client.enqueue("w").wait(60) for _ in range(2)]
    again = fleet.json("retry", runs[0]["run_id"], "--rerun", "n", exits=1)
    counts = [each["steps"]["n"] for each in (*runs, again)]
    assert [(n["output"]["value"], n["attempts"]) for n in counts] == [(1, 1), (2, 1), (1, 1)]
    assert fleet.json("memory", "get", "w", "n")["value"] == 2


def test_the_doctor_warns_before_memory_is_at_its_limit(fleet, monkeypatch):
    monkeypatch.setattr("wfq.steps.key_values.MAX_KEYS", 5)
    fleet.deploy("w", {"n": COUNT})
    setup, statuses = Setup(Settings.read(str(fleet.home.root))), []
    setup.store = fleet.store
    for key in "abcde":
        prepare(FleetKeyValues(fleet.store, "w"), "set", key, 1, None)()
        statuses.append((finding := remembered(setup)).status)
    assert statuses == ["ok", "ok", "ok", "warning", "problem"]
    assert finding.message == "w has 5 of 5 keys."
