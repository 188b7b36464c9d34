"""Files between real workers, and from the command line."""

import hashlib
import json
import shutil
import sys

import psutil
import pytest

from tests.artifacts.servers import SECRET, serving
from tests.by_hand import coordinate, pop, settle
from tests.desk import desk_fixture, home_desk_fixture  # noqa: F401
from tests.fleet import shell, step_is
from tests.tasks.test_slot import slots  # noqa: F401
from tests.waiting import wait_until
from wfq.client.preflight.artifacts import check_artifacts
from wfq.ledger import artifacts, deployments
from wfq.local.follower import Follower
from wfq.model.artifacts import Artifact, Artifacts
from wfq.model.config import Config
from wfq.model.errors import Refused
from wfq.model.settings import Settings

FILE = {"type": "string", "format": "artifact-ref"}
MB = 1 << 20
FILL = """
import json, os, sys, zlib
check, block = 0, os.urandom(1 << 20)
with open("film.mp4", "wb") as file:
    for number in range(json.load(sys.stdin)["megabytes"]):
        check = zlib.crc32(chunk := block[number:] + block[:number], check)
        file.write(chunk)
print(json.dumps({"film": "film.mp4", "check": check}))
"""
CHECK = """
import json, sys, zlib
check = 0
with open(path := json.load(sys.stdin)["film"], "rb") as file:
    while chunk := file.read(1 << 20):
        check = zlib.crc32(chunk, check)
print(json.dumps({"folder": path.rpartition("/")[0], "check": check}))
"""


def configure(fleet, server):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in server.settings.items())
    fleet.write("wfq.toml", "[artifacts]\n" + "".join(lines))
    deployments.deploy(fleet.store, [], config=fleet.home.config())


def python(source, **fields):
    return shell(argv=[sys.executable, "-S", "-c", source], **fields)


def writing(script, **fields):
    return shell(f"{script} > a.txt; echo '\"a.txt\"'", cwd="$WFQ_WORKDIR", output=FILE, **fields)


def growth_in_passing(fleet, workers, megabytes):
    """How much each worker grew while a file went from one to the other."""
    assert fleet.client.enqueue("film", {"megabytes": 1}).wait(100)["success"]  # for the imports
    before = [worker.memory_info().rss for worker in workers]
    growth = [0, 0]

    def measured_to_its_end():
        for index, worker in enumerate(workers):
            growth[index] = max(growth[index], worker.memory_info().rss - before[index])
        return run.has_ended()

    run = fleet.client.enqueue("film", {"megabytes": megabytes})
    wait_until(measured_to_its_end, 300)
    report = run.inspect()
    assert report["success"], report["error"]
    made, read = report["steps"]["make"], report["steps"]["read"]
    assert (made["worker"], read["worker"]) == ("a", "b")
    assert Artifact.parse(made["output"]["film"]).size == megabytes * MB
    assert read["output"]["check"] == made["output"]["check"]
    assert read["output"]["folder"].startswith(str(fleet.folder / "cache-b"))
    return [round(each / MB) for each in growth]


@pytest.mark.timeout(700)  # On a very busy machine, SFTP has taken 90 s for its 40 MB.
def test_a_large_file_goes_between_workers_in_flat_memory(fleet, watcher):
    output = {"type": "object", "properties": {"film": FILE}}
    given = {"with": {"$ref": "steps.make.output"}}
    steps = {
        "make": python(FILL, needs=["worker.a"], cwd="$WFQ_WORKDIR", output=output),
        "read": python(CHECK, needs=["worker.b", "make"], **given),
    }
    fleet.deploy("film", steps)
    fleet.spawn("coordinator")
    fleet.forks, workers = False, []
    for name in "ab":
        env = {"WFQ_CACHE_DIR": str(fleet.folder / f"cache-{name}")}
        worker = fleet.spawn("worker", "--name", name, "--offers", f"worker.{name}", env=env)
        workers.append(psutil.Process(worker.pid))
    # SFTP is first, since what S3's buffers leave free would hide its growth.
    for protocol, megabytes in (("sftp", 40), ("s3", 200)):
        with serving(protocol, fleet.folder / protocol, watcher) as server:
            configure(fleet, server)
            growth = growth_in_passing(fleet, workers, megabytes)
            assert max(file.stat().st_size for file in server.files()) == megabytes * MB
        shutil.rmtree(server.folder)
        print(f"Over {protocol} the workers grew by {growth} MB")
        assert max(growth) < 0.4 * megabytes
    assert SECRET not in fleet.log()


def test_a_followed_home_needs_no_setting_and_a_retry_finds_its_file(fleet, slots, desk):  # noqa: F811
    note = f'echo "$WFQ_IDEMPOTENCY_KEY" >> "{fleet.journal}"; [ -e "{fleet.gate}" ] && cat "$1"'
    file = {"$ref": "steps.make.output"}
    fleet.define("inner", {"write": writing("echo hello")}, result={"$ref": "steps.write.output"})
    steps = {
        "make": {"kind": "workflow", "workflow": "inner"},
        "read": shell(argv=["sh", "-c", note, "sh", file], needs=["make"], stdout="text"),
    }
    fleet.define("outer", steps, result={"file": file, "text": {"$ref": "steps.read.output"}})
    lost = shell(f'echo ran >> "{fleet.journal}"; echo \'"absent"\'', output=FILE)
    fleet.define("unsafe", {"only": lost | {"side_effects": ["write"]}})
    Follower(fleet.store, Settings.read(fleet.home.root), Config()).sync()
    coordinator = coordinate(fleet)

    def ending(run):
        while settle(coordinator) and fleet.hints():
            slots.perform(pop(fleet))
        return run.wait(0)

    first = fleet.client.enqueue("outer")
    assert ending(first)["status"] == "failed"
    second = first.retry(rerun=["make"])
    assert ending(second)["status"] == "failed"
    fleet.open_gate()
    third = second.retry()
    assert ending(third)["output"]["text"] == "hello"
    assert fleet.notes() == [fleet.notes()[0]] * 3
    [copy] = (fleet.home.root / ".wfq" / "artifacts").glob(
        "*/" + hashlib.sha256(b"hello\n").hexdigest() + ".*"
    )
    assert copy.suffix == f".{first.id}"

    (fleet.folder / "a.txt").write_text("mine")
    assert "--force" in desk.json("fetch", third.id[:8], exits=1)["error"]
    assert desk.json("fetch", third.id[:8], "--to", "out")["files"][0]["path"] == "out/a.txt"
    assert (fleet.folder / "out" / "a.txt").read_text() == "hello\n"

    fleet.journal.unlink()
    unsafe = fleet.client.enqueue("unsafe")
    assert "it ran, but worker" in ending(unsafe)["steps"]["only"]["error"]
    assert step_is(unsafe, "only", "failed")()
    with pytest.raises(Refused, match="needs a decision"):
        unsafe.retry()
    assert fleet.notes() == [["ran"]]


def test_a_file_goes_into_and_out_of_a_run_with_no_fleet(offline, home_desk):
    shout = writing('tr a-z A-Z < "$1"')
    shout["argv"] += ["sh", {"$ref": "input.file"}]
    given = {"type": "object", "properties": {"file": FILE}, "required": ["file"]}
    offline.define("shout", {"only": shout}, input=given, result={"$ref": "steps.only.output"})
    (offline.folder / "in.txt").write_text("hello")
    reference = home_desk.json("upload", "in.txt")["reference"]
    result = home_desk.json("run", "shout", "--input", json.dumps({"file": reference}))["output"]
    home_desk.json("fetch", result)
    assert (offline.folder / "a.txt").read_text() == "HELLO"


def test_a_preflight_blocks_files_with_nowhere_to_go(fleet, tmp_path):
    plans = [fleet.deploy("plain").plan, fleet.deploy("files", {"make": writing(":")}).plan]

    def found(**settings):
        return list(check_artifacts(fleet.store, plans, Config(artifacts=Artifacts(**settings))))

    [finding] = found()
    assert (finding.level, finding.workflows) == ("blocker", ("files",))
    assert "files/make" in finding.message
    assert "host_key" in found(url="sftp://127.0.0.1/files")[0].message
    assert found(url="/mnt/files") == []
    artifacts.offer_folder(fleet.store, tmp_path)
    assert found() == []
