"""`wfq run` with no fleet asks on the terminal."""

import contextlib
import json
import os
import re
import select
import subprocess
import sys

import pytest

from tests.fleet import WFQ
from tests.waiting import wait_until
from wfq.cli.main import main
from wfq.model.settings import Settings

REVIEW = {"kind": "human", "prompt": "Pay this?"}
# So that Ctrl-C is a signal, the terminal must be the process's own.
LOGIN = "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); os.execv(sys.argv[1], sys.argv[1:])"  # noqa: E501


class Terminal:
    def __init__(self, site, words):
        self.screen, self._seen = "", 0
        self._keys, inner = os.openpty()
        os.write(self._keys, b"y\n\n")  # Typed ahead, and so no answer.
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", LOGIN, *WFQ, "run", "order", "--json", *words],
            stdin=inner,
            stdout=subprocess.PIPE,
            stderr=inner,
            cwd=site.folder,
            env=site.env,
            start_new_session=True,
        )
        os.close(inner)

    def answer(self, prompt, keys):
        wait_until(lambda: self._look() or prompt in self.screen[self._seen :])
        self._seen = len(self.screen)
        os.write(self._keys, keys.encode())

    def report(self):
        wait_until(lambda: self._look() or self.process.poll() is not None)
        return json.loads(self.process.stdout.read())

    def close(self):
        self.process.kill()
        self.process.communicate()
        os.close(self._keys)

    def _look(self):
        with contextlib.suppress(OSError):
            while select.select([self._keys], [], [], 0)[0] and (data := os.read(self._keys, 9999)):
                self.screen += data.decode(errors="replace")


@pytest.fixture
def terminal(offline):
    with contextlib.ExitStack() as stack:
        yield lambda *words: stack.enter_context(contextlib.closing(Terminal(offline, words)))


def paying(site, *needs):
    return site.noted(side_effects=["money"], needs=list(needs))


def test_questions_come_one_at_a_time_and_a_bad_answer_is_asked_again(offline, terminal):
    sized = {"type": "object", "required": ["cents"], "properties": {"cents": {"type": "integer"}}}
    offline.define("inner", {"size": REVIEW | {"prompt": "How much?", "output": sized}})
    steps = {"review": REVIEW, "call": {"kind": "workflow", "workflow": "inner"}}
    offline.define("order", steps | {"pay": paying(offline, "review", "call")}, concurrency=2)
    user = terminal("--input", json.dumps({"to": "\x1b]0;x\x07\x9b\u202eeve"}))
    user.answer("Approve?", "\n")
    assert "How much?" not in user.screen
    user.answer("Approve?", "Yes \n")
    user.answer("Note", "café\n")
    user.answer("Approve?", "y\n")
    assert "call/size" in user.screen
    user.answer("Note", "\n")
    for typed in ("{cents", '{"cents": "5"}', "@absent.json", '{"cents": 5}'):
        user.answer("Output (JSON", f"{typed}\n")
    steps = user.report()["steps"]
    assert steps["review"]["output"] == {"approved": True, "note": "café"}
    assert (steps["call"]["output"]["size"]["cents"], len(offline.notes())) == (5, 1)
    assert "@" in steps["review"]["decision"]["by"]
    assert r"\u202eeve" in user.screen
    assert not re.search("\x1b]0|[\x07\x9b\u202e]", user.screen)


@pytest.mark.parametrize(
    ("answers", "error"),
    [
        ({"Approve?": "n\n", "Note": "\n"}, "declined"),
        ({"Approve?": "y\n", "Note": "\x03"}, "stopped"),
        ({"Approve?": "y\x04\x04"}, "stopped"),
        ({}, "max_wait"),
    ],
)
def test_a_no_an_interrupt_the_end_of_input_and_silence_pay_nothing(
    offline, terminal, answers, error
):
    review = REVIEW if answers else REVIEW | {"max_wait": "500ms"}
    offline.define("order", {"review": review, "pay": paying(offline, "review")})
    user = terminal()
    for prompt, keys in answers.items():
        user.answer(prompt, keys)
    report = user.report()
    assert error in report["error"]
    assert not report["steps"]["review"].get("decision", {}).get("approved")
    assert (user.process.returncode, offline.notes()) == (1, [])


def test_with_no_terminal_nothing_starts_though_only_a_child_asks(offline, capfd):
    offline.define("inner", {"review": REVIEW})
    call = {"kind": "workflow", "workflow": "inner", "needs": ["first"]}
    offline.define("order", {"first": offline.noted(), "call": call})
    assert main(["run", "order", "--json", "--dir", str(offline.home.root)]) == 1
    reply = json.loads(capfd.readouterr().out)
    assert (reply["refused"], offline.notes()) == ("not-runnable", [])
    assert re.search(r"review of inner.*`wfq up`", reply["error"])
    assert not Settings.read(offline.home.root).ledger.exists()


def test_one_word_decides_the_items_that_wait_and_a_loop_asks_again(offline, terminal):
    done = {"ref": "steps.review.output.0.approved", "equals": True}
    again = {"when": done, "rework": "review", "max_iterations": 2}
    offline.define("order", {"review": REVIEW | {"for_each": {"$ref": "input"}, "exit": again}})
    user = terminal("--input", "[5, 6, 7]")
    for word, note in (("none", "redo"), ("y", "first"), ("all", "rest")):
        user.answer("Approve?", f"{word}\n")
        user.answer("Note", f"{note}\n")
    steps = user.report()["steps"]
    assert re.findall(r"(\S+) waits for you", user.screen) == [
        "review@1.0",
        "review@2.0",
        "review@2.1",
    ]
    assert steps["review@1"]["output"] == [{"approved": False, "note": "redo"}] * 3
    assert [each["note"] for each in steps["review"]["output"]] == ["first", "rest", "rest"]
