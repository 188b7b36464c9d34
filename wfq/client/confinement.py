"""What a token that is confined to a namespace may deploy."""

from collections.abc import Iterable

from wfq.ledger import deployments
from wfq.ledger.renames import Rename
from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.tokens import Token

WHOLE_FLEET = Token("", ("admin",))  # whoever has Redis itself


class OutOfReach(WfqError):
    """The token is confined to a namespace, and nothing was changed."""


def require_names(token: Token, names: Iterable[str], moves: Iterable[Rename] = ()) -> None:
    for name in (*names, *(name for move in moves for name in (move.old, move.new))):
        require(token, name, f"This would change {name}")


def require_plans(store: Store, token: Token, plans: Iterable[Plan]) -> None:
    """A link or a queue's trigger would hand it another namespace's results or messages."""
    if token.namespace is None:
        return
    for plan in plans:
        require(token, plan.name, f"This would ship {plan.name}")
        for link in plan.links:
            require(token, link.workflow, f"{plan.name} follows {link.workflow}")
        for trigger in plan.queues:
            require_queue(store, token, plan.name, trigger.queue)


def require_queue(store: Store, token: Token, name: str, queue: str) -> None:
    for reader in deployments.listeners(store, "queue", queue):
        require(token, reader, f"{name} reads the queue {queue}, as others do")


def require(token: Token, name: str, what: str) -> None:
    if not token.covers(name):
        raise OutOfReach(
            f"{what}, and the token {token.name} reaches only the workflows under "
            f"{token.namespace}/. Leave that out, or use a token for the whole fleet."
        )
