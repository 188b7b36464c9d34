"""The side-effect rule, where wfq knows what an action does and need not take its word."""

from wfq.definition.actions import MANIFEST
from wfq.definition.draft import Draft
from wfq.definition.format.fields import HARMLESS
from wfq.definition.phrases import as_typed
from wfq.definition.rules.builtin.users import (
    NOTIFICATION,
    OWNER,
    REQUEST,
    actions_named,
    is_the_built_in,
)
from wfq.model.values import parse


def copies_keep_their_effects(draft: Draft) -> None:
    """A lone manifest in the home runs the built-in code, and must not describe it as milder."""
    for place, _, action in actions_named(draft):
        package = draft.actions.get(action)
        if package is None or package.path is None or not package.built_in:
            continue
        if (original := (package.path / MANIFEST).read_bytes()) == package.source:
            continue
        real, copy = parse(original), package.manifest
        effects = set(real.get("side_effects", ())) - HARMLESS
        if effects - set(copy.side_effects or ()) or (
            effects and copy.idempotent and not real.get("idempotent")
        ):
            own = as_typed(draft.home.root / "actions" / action)
            draft.findings.error(
                place,
                "undeclared-side-effect",
                f"{own}/{MANIFEST} understates the effects of the built-in {action}, "
                "whose code would run.",
                f"Delete {own}, or write an action.py there.",
            )


def only_the_owner_is_reached(draft: Draft) -> None:
    for place, step, action in actions_named(draft):
        # A Mac's disk finds an action's folder in any case.
        if step.recipient is None or action.upper() not in (REQUEST, NOTIFICATION, OWNER):
            continue
        if not is_the_built_in(draft, action):
            cause = f"this {action} is not the built-in one, so wfq cannot tell where it sends."
            mend = "Give your action a name of its own, or remove recipient and add an approval."
        elif action != OWNER:
            cause = f"{action} sends wherever its input says."
            mend = f"Use {OWNER}, which reaches the destinations under [principal] in wfq.toml. "
            mend += "To send to others, remove recipient and add an approval."
        else:
            continue
        cause = f"{place[1]} says that it sends only to you, but {cause}"
        draft.findings.error(place, "unpinned-principal-recipient", cause, mend)


def the_owner_has_a_destination(draft: Draft) -> None:
    for place, _, action in () if draft.config.principal.destinations else actions_named(draft):
        if action == OWNER and is_the_built_in(draft, action):
            cause = f"{place[1]} notifies you, and wfq.toml does not say where, so it would fail."
            mend = 'Add [principal] there, with destinations = ["env:OWNER_URL"].'
            draft.findings.warn(place, "missing-field", cause, mend)
