"""A run's `concurrency_key`, as slots are counted under it: a digest, and never the value.

A *rule* is a tag and the key's mapping as JSON. A *slot key* is that tag and a digest, so one that
was made by another rule is known for what it is. `lua/shared/slot_keys.lua` has the same widths.
"""

import json

from wfq.model import values
from wfq.model.bundle import content_hash
from wfq.model.plan import Plan
from wfq.model.references import MissingPath, follow, substitute
from wfq.model.values import Json

_TAG, _DIGEST = 8, 32


def rule_of(plan: Plan) -> str:
    """Empty where the workflow has no key."""
    if plan.concurrency_key is None:
        return ""
    mapping = values.canonical(plan.concurrency_key)
    return content_hash(mapping.encode())[:_TAG] + mapping


def key_by(rule: str, value: Json) -> str:
    """The inputs that lack the key, and were accepted all the same, share one."""
    if not rule:
        return ""
    try:
        key = _value_of(json.loads(rule[_TAG:]), value)
    except MissingPath:
        return rule[:_TAG] + "0" * _DIGEST
    return rule[:_TAG] + content_hash(values.canonical(key).encode())[:_DIGEST]


def key_of(plan: Plan, value: Json) -> str:
    return key_by(rule_of(plan), value)


def lack_of_key(plan: Plan, value: Json) -> str | None:
    """Why the input has no key, in a clause that quotes no value."""
    try:
        _value_of(plan.concurrency_key, value)
    except MissingPath as missing:
        return f"lacks what the concurrency_key of {plan.name} reads: {missing}"
    return None


def _value_of(mapping: Json, value: Json) -> Json:
    return substitute(mapping, lambda reference: follow(value, reference.split("."), 1))
