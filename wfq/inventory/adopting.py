"""A paused workflow that does what a host's job does, and what a person must know of it."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass, replace

from wfq.definition.editing.creating import require_free_name
from wfq.definition.editing.edit import Change, Edit
from wfq.definition.editing.fragments import Manner
from wfq.definition.editing.review import reviewed
from wfq.definition.home import Home
from wfq.definition.phrases import listed
from wfq.definition.rules.commands.programs import programs_in
from wfq.definition.rules.commands.signatures import signature_of
from wfq.inventory.adopted_script import Script, script_for
from wfq.inventory.switches import switch_of
from wfq.model.errors import WfqError
from wfq.model.host_jobs import HostJob
from wfq.model.times import DAY
from wfq.model.values import Json


@dataclass(frozen=True)
class Adoption:
    name: str
    definition: dict[str, Json]
    secrets: dict[str, str]  # what each is to be set to
    to_do: list[str]
    differences: list[str]
    switch_over: list[str]  # lines for a shell
    switch_back: list[str]

    def guide(self) -> str:
        parts = {
            "Left to do:": _bullets(self.to_do),
            "What is different:": _bullets(self.differences),
            "To switch over, between two runs:": self.switch_over,
            "To switch back:": self.switch_back,
        }
        return "\n\n".join("\n  ".join([title, *lines]) for title, lines in parts.items())


def adoption_of(job: HostJob, offers: Collection[str] = (), name: str | None = None) -> Adoption:
    """`offers` are those of the workers that report jobs."""
    _require_adoptable(job)
    name = name or re.sub(r"[^a-z0-9]+", "-", job.name.lower())[:64].strip("-") or "job"
    # The schedulers say who the user is, and a step is not told.
    environment = dict.fromkeys(("LOGNAME", "USER"), job.user) | job.launch.environment
    script = script_for(name, replace(job.launch, environment=environment))
    # With the user in it, so that no other account's worker on that host takes the step.
    need = "worker." + re.sub(r"[^A-Za-z0-9._-]", "-", f"{job.host[:40]}-{job.user}")[:64]
    found = filter(None, (signature_of(*program) for program in programs_in(script.argv)))
    gated = list(dict.fromkeys(signature.effects[0] for signature in found))
    definition: dict[str, Json] = {
        "version": 2,
        "name": name,
        "description": job.description or f"Runs {job.name} on {job.host}.",
        "runs_on": "local",
        "enabled": False,
        **({"secrets": list(script.secrets)} if script.secrets else {}),
        "triggers": [{"type": "manual"}, *_triggers(job)],
        "steps": _steps(script, need, gated),
    }
    to_do = _to_do(job, name, script, gated)
    if need not in offers:
        to_do.insert(
            0, f"Run a worker on {job.host} as {job.user}, with `--offers {need} --general`."
        )
    switch, there = switch_of(job), f"# On {job.host}" + f", as {job.user}" * job.per_user
    off = [f"{there}:", switch.off] if job.enabled else [f"# {job.id} is off already."]
    on = [f"{there}, once `wfq runs {name} --active` lists no run:", switch.on] * job.enabled
    over = [
        *off,
        "# Once that has worked, and no run of the old job is left:",
        f"wfq resume {name}",
    ]
    back = [f"wfq pause {name}", *on]
    return Adoption(name, definition, script.secrets, to_do, _differences(job, script), over, back)


def adopt(home: Home, job: HostJob, adoption: Adoption) -> Edit:
    """The file keeps the guide, since the way back is wanted long after it was printed."""
    require_free_name(home, adoption.name)
    notes = f"Adopted from {job.id}.\n\n{adoption.guide()}".split("\n")
    lines = [f"# {''.join(filter(str.isprintable, note))}".rstrip() for note in notes]
    lines += (line for entry in adoption.definition.items() for line in Manner().in_block(*entry))
    content = "\n".join([*lines, ""]).encode()
    return reviewed(home, adoption.name, [Change(home.path_of(adoption.name), None, content)])


def _require_adoptable(job: HostJob) -> None:
    timing = job.timing
    if not job.launch.calls:
        raise WfqError(f"{job.id} was not adopted, since no command is known for it.")
    if not (timing.crons or timing.minutes):
        mend = {
            "schedule": "Give it times that a cron can say, and adopt it then, or use `wfq new`.",
            "always-on": "A service has no schedule to move, so leave it where it is.",
        }.get(timing.started_by, "Use `wfq new`, and have this job call `wfq run`.")
        raise WfqError(f"{job.id} was not adopted, since {timing.inexpressible}. {mend}")


def _triggers(job: HostJob) -> list[dict[str, Json]]:
    timing = job.timing
    # launchd drops a start that comes during a run, and systemd keeps it, as wfq does.
    overlap = {"overlap": "skip_if_running"} if job.runtime == "launchd" else {}
    options = {"timezone": timing.timezone or "UTC", **overlap}
    options |= {"missed_run": "once"} if timing.catches_up else {}
    triggers: list[dict[str, Json]] = [
        {"type": "schedule", "cron": cron, **options} for cron in timing.crons
    ]
    if timing.minutes:
        triggers.append({"type": "interval", "minutes": timing.minutes, **overlap})
    return triggers


def _steps(script: Script, need: str, gated: list[str]) -> dict[str, Json]:
    approve = {"kind": "human", "prompt": f"Run it? It has the effect {listed(gated or [''])}."}
    job = {
        "kind": "command",
        "needs": [*["approve"] * bool(gated), need],
        "side_effects": ["write", *gated],
        "timeout_ms": DAY,
        "stdout": "text",
        "cwd": script.cwd,
        **({"env": list(script.secrets)} if script.secrets else {}),
        "argv": script.argv,
    }
    return {"approve": approve, "job": job} if gated else {"job": job}


def _to_do(job: HostJob, name: str, script: Script, gated: list[str]) -> list[str]:
    to_do = [
        f"Set {variable} in that worker's environment, to {meaning}."
        for variable, meaning in script.secrets.items()
    ]
    if job.timing.crons and not job.timing.timezone:
        to_do.append(
            f"Put the zone of {job.host} under timezone. It is not known, and UTC stands in."
        )
    if gated:
        to_do.append(
            f"It has the effect {listed(gated)}, so each run waits for approval. To run it "
            "unattended, grant an authority as docs/approvals.md shows, and take out approve."
        )
    else:
        to_do.append("Check side_effects. wfq cannot see whether a program sends, pays or deploys.")
    return [*to_do, f"Run `wfq deploy {name}`, unless `wfq up` follows this home. It stays paused."]


def _differences(job: HostJob, script: Script) -> list[str]:
    found = [*job.timing.differences, *job.launch.left_out, *script.remarks]
    if job.runtime == "crontab":
        found.append("cron started a run beside one that was still going, and wfq waits for it.")
    return [*found, "A run is ended after 24 hours, and nothing that it starts may outlive it."]


def _bullets(sentences: list[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(94, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return [line for sentence in sentences for line in wrapper.wrap(sentence)]
