"""Running a workflow in this process, when there is no fleet."""

import threading
from pathlib import Path
from shlex import quote

from wfq.cli.output import Reply, say
from wfq.cli.terminal import ask_each, is_attended
from wfq.cli.watching import reply_to, watch_until
from wfq.client.starting import Request
from wfq.definition.connections.neighbours import followers_of
from wfq.definition.format.steps import WaitStep
from wfq.definition.phrases import listed
from wfq.definition.validate import Verdict
from wfq.local import fleet_mark, home_state
from wfq.local.drafts import valid_draft
from wfq.local.elsewhere import stop_request
from wfq.local.in_process import start_in_process
from wfq.local.local_run import look_for_events, stop_those
from wfq.model.config import Config
from wfq.model.errors import Refused, WfqError
from wfq.model.requests import ALL_PAUSED
from wfq.model.settings import Settings
from wfq.model.signals import on_stop_signal

_POLL_SECONDS = 0.2


def check_key_is_ours(settings: Settings, flag: str) -> None:
    if fleet_mark.has_had_fleet(settings):
        raise Refused(
            "not-runnable",
            f"This home has had a fleet, and only that fleet knows which keys it used. Start it "
            f"with `wfq up` or name it in WFQ_REDIS_URL, or run without {flag}.",
        )


def run_here(settings: Settings, verdict: Verdict, config: Config, request: Request) -> Reply:
    """Ctrl-C, SIGTERM and `wfq stop` all stop the run, which is then recorded."""
    if home_state.is_all_paused(settings):
        raise Refused("paused", ALL_PAUSED)
    run = start_in_process(
        settings,
        verdict,
        config,
        request.input,
        key=request.key,
        trigger=request.trigger,
        can_ask=is_attended(),
    )
    on_stop_signal(run.stop)
    heard: set[Path] = set()

    def is_asked_to_stop(run_id: str) -> bool:
        if asked := (request := stop_request(settings.ledger, run_id)).exists():
            heard.add(request)
        return asked

    def heed_other_processes() -> None:
        said = None
        while not run.has_ended(_POLL_SECONDS):
            stop_those(run, is_asked_to_stop)
            try:
                look_for_events(run)
            except WfqError as error:  # It may be mended, and a stop must still be heard.
                if str(error) != said:
                    say(said := str(error))

    threading.Thread(target=heed_other_processes, daemon=True).start()
    say(f"No fleet is running, so {verdict.name} runs in-process.")
    if waits := [step for _, step in valid_draft(verdict).steps_of(WaitStep)]:
        say("Its waits last only as long as this process. Under `wfq up` they would outlast it.")
        for event in sorted({step.event for step in waits if step.event}):
            say(f"From another terminal, `wfq emit {quote(event)} --key KEY` reaches it.")
    if followers := followers_of(valid_draft(verdict).home, verdict.name):
        say(f"Only a fleet follows `after` triggers, so it will not start {listed(followers)}.")
    try:
        while (report := watch_until(run, None, run.approvals))["finished_at"] is None:
            ask_each(run)
        return reply_to(run, report)
    finally:
        for path in {*heard, stop_request(settings.ledger, run.id)}:
            path.unlink(missing_ok=True)
