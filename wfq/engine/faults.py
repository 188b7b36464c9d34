"""Faults of wfq's own in a coordinator, which cost one run or one queue and no more."""

import logging
import traceback

from wfq.ledger.bundles import DamagedBundle

log = logging.getLogger(__name__)


def explain(error: Exception, subject: str) -> str:
    """Log a fault and give its cause, without the exception's message, which may quote a value."""
    if isinstance(error, DamagedBundle):
        log.error("%s cannot go on: %s.", subject, error)
        return str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s cannot go on: %s\n%s", subject, type(error).__name__, frames)
    return f"the engine raised {type(error).__name__}; the coordinator's log shows where"
