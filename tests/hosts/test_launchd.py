import json
import os
import plistlib
import shlex
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.by_hand import coordinate, settled_until
from tests.hosts.host import free_port
from tests.waiting import is_alive, wait_until
from wfq.cli import launchd
from wfq.cli.catalog.services import WORKER_FLAGS
from wfq.cli.main import main
from wfq.cli.parser import parse
from wfq.ledger import members
from wfq.model.signing import SigningKey

SECRET = "s3cret <&> é"


class Mac:
    def __init__(self, folder, capsys):
        self.folder = folder / "launchd"
        self.folder.mkdir()
        self.plist = folder / "Library/LaunchAgents/wfq.worker.plist"
        self.log = folder / "Library/Logs/wfq/worker.log"
        self.said = ""
        self._capsys = capsys
        stand_in = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("launchctl.py"))])
        (self.folder / "launchctl").write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
        (self.folder / "launchctl").chmod(0o755)

    def wfq(self, *words, exits=0):
        code = main(["worker", *words, "--json"])
        out, err = self._capsys.readouterr()
        self.said += out + err
        assert code == exits, out
        return json.loads(out)

    def shown(self, *flags):
        return plistlib.loads(self.wfq("install", "--dry-run", *flags)["plist"].encode())

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def mac(fleet, tmp_path, monkeypatch, capsys):
    mac = Mac(tmp_path, capsys)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{mac.folder}{os.pathsep}{os.environ['PATH']}")
    variables = {"HOME": tmp_path, "STAND_IN": mac.folder, "TOKEN": SECRET}
    for name, value in (
        variables | {"WFQ_REDIS_URL": fleet.url, "WFQ_PREFIX": fleet.prefix}
    ).items():
        monkeypatch.setenv(name, str(value))
    yield mac
    for pid in filter(is_alive, map(int, mac.lines("pids"))):
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda pid=pid: not is_alive(pid))
    for private in ("s3cret", fleet.url.partition("@")[0]):
        assert private not in mac.said + " ".join(mac.lines("calls"))


def test_an_installed_worker_runs_steps_drains_when_replaced_and_is_removed(
    fleet, mac, monkeypatch
):
    (mac.folder / "disabled").touch()
    name = mac.wfq("install", "--offers", "mac.files", "--env", "TOKEN")["name"]
    assert [worker.name for worker in members.living(fleet.store, "worker")] == [name]
    assert {path.stat().st_mode & 0o777 for path in (mac.plist, mac.log)} == {0o600}
    assert list(mac.plist.parent.iterdir()) == [mac.plist]

    step = fleet.noted(gated=True, needs=["mac.files"], env=["TOKEN"])
    step["argv"][-1] = f'printf %s "$TOKEN" > "{fleet.folder}/told"; {step["argv"][-1]}'
    fleet.deploy("job", {"only": step})
    run = fleet.client.enqueue("job")
    coordinator = coordinate(fleet)
    wait_until(settled_until(coordinator, fleet.notes))
    assert (fleet.folder / "told").read_text() == SECRET

    monkeypatch.setattr(socket, "gethostname", lambda: "dhcp-17.cafe.example")
    with ThreadPoolExecutor() as pool:
        replacing = pool.submit(mac.wfq, "install", "--general")
        try:
            wait_until(lambda: "Waiting for 1 step" in mac.log.read_text())
            assert not any(call.startswith("bootout") for call in mac.lines("calls"))
        finally:
            fleet.open_gate()
    assert replacing.result()["warnings"] == [
        "This worker lacks what the one before it had: --offers, TOKEN."
    ]
    wait_until(settled_until(coordinator, lambda: run.inspect()["status"] == "succeeded"))
    assert len(fleet.notes()) == 1
    [worker] = members.living(fleet.store, "worker")
    assert (worker.name, list(worker.offers), str(worker.pid)) == (name, [], mac.lines("pids")[1])

    assert mac.wfq("uninstall", "--dry-run")["removed"]
    assert is_alive(worker.pid)
    assert mac.wfq("uninstall")["removed"]
    assert not (is_alive(worker.pid))
    assert not (mac.plist.exists())
    assert not ((mac.folder / "job.plist").exists())
    assert not mac.wfq("uninstall")["removed"]


def test_a_dry_run_shows_the_agent_with_secrets_hidden_and_touches_nothing(mac, monkeypatch):
    monkeypatch.setenv("WFQ_REDIS_URL", f"redis://:s3cret@127.0.0.1:{free_port()}")
    withheld = {"WFQ_FLOWER_PASSWORD", "WFQ_SIGNING_KEY", "WFQ_PAGER_URL", "STAND_IN"}
    for name in withheld - {"STAND_IN"}:
        monkeypatch.setenv(name, "not for a worker")
    monkeypatch.setenv("WFQ_LOG_FORMAT", "json")
    job = mac.shown("--env", "TOKEN")
    assert job["ProgramArguments"][0] == sys.executable
    assert (job["KeepAlive"], job["RunAtLoad"], job["ProcessType"]) == (True, True, "Interactive")
    variables = job["EnvironmentVariables"]
    assert variables["PATH"] == os.environ["PATH"]
    assert variables["TOKEN"] == variables["WFQ_REDIS_URL"] == "***"
    assert variables["WFQ_LOG_FORMAT"] == "json"
    assert not variables.keys() & withheld
    assert not (mac.plist.parents[1].exists())
    assert not (mac.lines("calls"))


def test_every_flag_of_the_worker_reaches_the_agent(mac, tmp_path):
    key = SigningKey.new().public
    (tmp_path / "my key.pub").write_text(key)
    flags = shlex.split(
        "--offers 'mac.files, mac.app:Final Cut' --offers mac.lan --concurrency 3 --general "
        "--import one --import two --log-format json --name mac-1 --silent-after 1h30m "
        "--report-jobs --jobs-from ."
    )
    argv = mac.shown(*flags, "--trust", "my key.pub", f"--trust={key}")["ProgramArguments"]
    flags += ["--trust", str(tmp_path / "my key.pub"), f"--trust={key}"]
    carried, given = (vars(parse(words)) for words in (argv[4:], ["worker", *flags]))
    assert carried | {"parser": None} == given | {"parser": None}
    assert {word.partition("=")[0] for word in argv[5:]} == WORKER_FLAGS.keys()


@pytest.mark.parametrize(
    ("words", "variables", "code", "message"),
    [
        ("install --env ABSENT", {}, 1, "ABSENT is not set in this shell"),
        ("install --env TOKEN=s3cret", {}, 2, "--env takes one variable's name"),
        ("install --env TOKEN", {"TOKEN": "s3cret\r"}, 1, "TOKEN holds a control character"),
        ("install --name a/b", {}, 1, "cannot name a worker"),
        ("install --trust absent.pub", {}, 1, "Cannot read the key file"),
        ("install", {"WFQ_TRUSTED_KEYS": ""}, 1, "WFQ_TRUSTED_KEYS is empty"),
        ("install --import no_such_module", {}, 1, "no_such_module"),
        ("install", {"WFQ_REDIS_URL": ""}, 1, "set WFQ_REDIS_URL"),
        ("install", {"WFQ_REDIS_URL": "redis://:s3cret@127.0.0.1:{port}"}, 1, "does not answer"),
        ("install", {"PATH": ""}, 1, "ops/systemd/wfq-worker@.service"),
        ("uninstall", {"PATH": ""}, 1, "There is no launchd here"),
        ("--dry-run", {}, 2, "--dry-run goes with `wfq worker install`"),
        ("--env TOKEN", {}, 2, "--env goes with `wfq worker install`"),
    ],
)
def test_a_mistake_is_refused_before_anything_changes(
    mac, monkeypatch, words, variables, code, message
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(port=free_port()))
    assert message in mac.wfq(*words.split(), exits=code)["error"]
    assert not mac.plist.exists()
    assert all(call.startswith("print") for call in mac.lines("calls"))


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("logged-out", "no desktop session"), ("forbidden", "Input/output error. See that Python")],
)
def test_launchds_refusal_comes_with_its_mend(mac, trouble, message):
    (mac.folder / trouble).touch()
    assert message in mac.wfq("install", exits=1)["error"]


def test_a_worker_that_does_not_join_is_a_failure_that_quotes_its_log(mac, monkeypatch, tmp_path):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("WFQ_CACHE_DIR", str(tmp_path / "a-file/cache"))
    mac.plist.parent.mkdir(parents=True)
    mac.plist.write_text("<plist><dict><key>damaged")
    load = launchd.launchctl.load

    def load_and_let_it_fail(plist):
        load(plist)
        wait_until(lambda: not is_alive(int(mac.lines("pids")[0])))

    monkeypatch.setattr(launchd.launchctl, "load", load_and_let_it_fail)
    monkeypatch.setattr(launchd, "JOIN_SECONDS", 0)
    assert "says: The worker cannot write to" in mac.wfq("install", exits=1)["error"]


def test_a_folder_that_macos_guards_is_warned_of(mac, monkeypatch, tmp_path):
    (tmp_path / "Documents").mkdir()
    monkeypatch.chdir(tmp_path / "Documents")
    [warning] = mac.wfq("install", "--dry-run")["warnings"]
    assert "Full Disk Access" in warning
