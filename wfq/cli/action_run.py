"""`wfq action run`: one action by itself, held to both of its schemas."""

from argparse import Namespace

from wfq.cli.action import obstacle
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, pretty
from wfq.definition.actions import ActionPackage, action_names, find_action
from wfq.definition.home import Home
from wfq.definition.phrases import listed, quoted, suggest
from wfq.local.file_key_values import FileKeyValues
from wfq.model import values
from wfq.model.config import GATED_EFFECTS
from wfq.model.errors import Refused
from wfq.model.plan import DEFAULT_TIMEOUT, Step
from wfq.model.schemas import Schema
from wfq.model.settings import Settings
from wfq.steps.lone_action import run_alone
from wfq.steps.provisions import Provisions


def run(home: Home, args: Namespace) -> Reply:
    package = _runnable(home, args.name, args.confirm)
    manifest, value = package.manifest, read_input(args.input)
    if misfit := Schema(manifest.input).misfit(value, "input"):
        raise Refused("input", f"{package.name} was not run: {misfit.detail}. Mend --input.")

    assert package.path is not None
    timeout = DEFAULT_TIMEOUT if args.timeout is None else args.timeout
    step = Step(package.name, package.work, timeout_ms=timeout)
    secrets = [*(name for name in manifest.resources if name.isupper()), *(args.secret or ())]
    key_values = FileKeyValues(Settings.read(args.dir).state_dir, f"action:{package.name}")
    provisions = Provisions(home.config, key_values)
    if "llm" in manifest.requires:
        home.config()  # A fault in wfq.toml is told here, with its line.
    outcome = run_alone(step, package.path.parents[1], value, secrets, provisions)

    output, error = None, None
    if outcome.status == "deferred":
        error = f"{outcome.error}. A step would wait {outcome.wait_ms / 1000:g}s"
    elif outcome.status != "succeeded":
        error = outcome.error
        if "which the workflow does not declare" in (error or ""):
            error = f"{error}. With no workflow, add --secret and its name"
    elif misfit := Schema(manifest.output).misfit(values.parse(outcome.output), "output"):
        error = (
            f"{misfit.detail}. Mend {package.implementation}, or the output schema in action.json"
        )
    else:
        output = values.parse(outcome.output)
    data = {
        "action": package.name,
        "success": error is None,
        "output": output,
        "error": error,
        "timed_out": outcome.status == "timed_out",
        "permanent": outcome.permanent,
        "retry_after_ms": outcome.wait_ms if outcome.status == "deferred" else None,
        "usage": outcome.usage,
        "stderr": outcome.stderr,
    }
    notes = [f"warning: {issue}" for issue in package.warnings]
    subject = "" if (error or "").startswith(package.name) else f"{package.name} failed: "
    notes += filter(None, (outcome.stderr.rstrip(), error and subject + error))
    return Reply(data, "" if error else pretty(output), error is None, "\n".join(notes))


def _runnable(home: Home, name: str, confirmed: str | None) -> ActionPackage:
    package = find_action(home, name) if "/" not in name and name[:1] not in ("", ".") else None
    if package is None:
        mend = suggest(name, action_names(home), "`wfq action list` shows what there is.")
        raise Refused("invalid", f"There is no action {quoted(name)}. {mend}")
    if package.errors:
        raise Refused("invalid", "\n".join(map(str, package.errors)))
    if reason := obstacle(package):
        raise Refused("not-runnable", f"{name} {reason}.")
    gated = [effect for effect in package.manifest.side_effects or () if effect in GATED_EFFECTS]
    if gated and confirmed != name:
        cause = f"{name} has the effect {listed(gated)}, and nothing here is a rehearsal."
        raise Refused("not-runnable", f"{cause} To run it, add --confirm {name}.")
    return package
