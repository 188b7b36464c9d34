"""What a message says, when it is due, and how it is sent."""

import random
import socket

import pytest

from tests.monitor.hooks import TOKEN
from wfq.model.plan import SCORER
from wfq.model.severities import SEVERITIES
from wfq.model.times import HOUR, MINUTE, SECOND
from wfq.monitor import sending
from wfq.monitor.digest import Digest
from wfq.monitor.storm import Storm
from wfq.monitor.wording import message_for, trial


def alert(message="It broke", workflow="w", severity="normal"):
    about = {"workflow": workflow, "run_id": "r-1"}
    return {"kind": "run_failed", "severity": severity, "message": message, **about}


def an_hour_of(alert_at):
    """The second and the size of each message, with a look at every second."""
    digest, storm, sent = Digest(), Storm(), []
    for second in range(2 * 3600):
        now = HOUR + second * SECOND
        if second < 3600 and (raised := alert_at(second)):
            digest.add(now, raised)
        if digest.first_at and second % 5 == 0 and now >= storm.due_at(digest, MINUTE):
            sent.append((second, digest.count))
            digest, storm = Digest(), storm.after(digest, now, MINUTE)
    return sent


def test_more_of_the_same_waits_ever_longer_and_all_of_it_is_counted():
    sent = an_hour_of(lambda _: alert())
    assert [second // 60 for second, _ in sent] == [0, 1, 3, 7, 15, 31, 47, 63]
    assert sum(count for _, count in sent) == 3600


def test_alerts_that_are_far_apart_each_go_at_once():
    sent = an_hour_of(lambda second: second % 300 == 0 and alert())
    assert sent == [(second, 1) for second in range(0, 3600, 300)]


@pytest.mark.parametrize(("severity", "at"), [("normal", 960), ("critical", 910)])
def test_news_does_not_wait_for_the_storms_next_summary(severity, at):
    news = alert(workflow="other", severity=severity)
    sent = an_hour_of(lambda second: news if second == 910 else alert())
    assert [second for second, _ in sent[4:6]] == [900, at]


def test_a_storm_of_everything_is_a_few_messages():
    dice = random.Random(7)
    sent = an_hour_of(lambda _: alert("x", f"w{dice.randrange(500)}", dice.choice(SEVERITIES)))
    assert (len(sent) <= 15, sum(count for _, count in sent)) == (True, 3600)


def test_users_text_stays_text(chat):
    digest = Digest()
    digest.add(HOUR, alert("@everyone <!here> <b>{run}</b> %s\r\nNext: rm x\x1b[2J", "a\nBcc: b"))
    assert sending.send_from_this_process(f"{chat.url}?format=html", message_for(digest)) is None
    assert "<b>" not in chat.got[0]["message"]
    title, body, _ = message_for(digest)
    assert title == "wfq normal: run_failed in a Bcc: b"
    assert body.split("\n")[0] == "@\u200beveryone <\u200b!here> <b>{run}</b> %s Next: rm x [2J"


@pytest.mark.parametrize(("workflow", "offered"), [("w", True), (f"w{SCORER}", False)])
def test_no_retry_is_offered_for_a_scorer(workflow, offered):
    digest = Digest()
    digest.add(HOUR, alert(workflow=workflow))
    assert ("Next: wfq retry r-1" in message_for(digest).body) is offered


def test_a_message_is_cut_to_what_its_service_takes(chat, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 14)
    assert sending.send_from_this_process(chat.url, trial("high")) is None
    assert [message["message"] for message in chat.got] == ["This is a test"]


def test_a_failure_says_why_and_never_quotes_the_url(chat):
    chat.status = 401
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{deaf.getsockname()[1]}/{TOKEN}"
        for url, message, words in (
            (chat.url, trial("high"), "HTTP status 401"),
            (f"json://{closed}", trial("high"), "could not be reached"),
            (f"jsno://{closed}", trial("high"), "Apprise cannot use its URL"),
            (f"{chat.url}, {chat.url}2", trial("high"), "holds 2 URLs"),
            (f"http://{closed}", (), "could not be reached"),
            (TOKEN, (), "like https://host/path"),
        ):
            failure = sending.send_from_this_process(url, message)
            assert words in failure
            assert TOKEN not in failure


def test_a_sender_that_hangs_is_ended(chat):
    chat.open.clear()
    assert sending.send(chat.url, trial("high"), 0.2) == "It did not take the message within 0.2s."
