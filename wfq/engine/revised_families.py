"""Which steps would do something else under another version, counting what they call."""

from collections.abc import Callable
from functools import cache

from wfq.engine.revisions import Revised, is_rewired, revised_steps, wiring_of
from wfq.model.bundle import Manifest
from wfq.model.kinds.workflow import Child
from wfq.model.plan import Plan


def revised_with_children(manifest: Callable[[str], Manifest], old: str, new: str) -> Revised:
    """Between two bundles, given by hash."""

    @cache
    def revised(old: str, new: str) -> Revised:
        if old == new:
            return Revised()
        before, after = manifest(old), manifest(new)
        found = revised_steps(before, after)
        for name, step in after.plan.steps.items():
            if isinstance(step.work, Child) and (earlier := before.pinned.get(step.work.workflow)):
                later = after.pinned[step.work.workflow]
                within, was, now = (
                    revised(earlier, later),
                    manifest(earlier).plan,
                    manifest(later).plan,
                )
                if within or _wiring(was) != _wiring(now):
                    found.add(name)
                elif within.suspect or any(
                    is_rewired(was.steps[n], s) for n, s in now.steps.items()
                ):
                    found.suspect |= {name}
        return found

    return revised(old, new)


def _wiring(plan: Plan) -> object:
    return plan.result, {name: wiring_of(step) for name, step in plan.steps.items()}
