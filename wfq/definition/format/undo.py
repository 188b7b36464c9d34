"""What a step's `undo` may hold. It is read as the step `<id>.undo`."""

UNDO_KINDS = ("action", "command")

_OF_ITEMS = "Remove it. The undo of a fan-out runs once for each item that succeeded."
# The fields of a step that an undo lacks, each with its mend.
NOT_IN_AN_UNDO = {
    "when": "Remove it. An undo runs if its step finished and the run did not succeed.",
    "join": "Remove it. Undos run in the reverse of their steps' order.",
    "for_each": _OF_ITEMS,
    "max_parallel": _OF_ITEMS,
    "stagger": _OF_ITEMS,
    "exit": "Remove it. To try an undo again, give it retries.",
    "undo": "Remove it. `wfq retry` redoes what was undone.",
    "on_error": "Remove it. A failed undo alerts, and the others go on.",
}
