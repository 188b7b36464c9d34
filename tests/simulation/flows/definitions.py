"""Random definitions with every construct of flow, written out and put through the validator.

Effects are handed out with no thought for approvals, so it is the validator that says which stay.
"""

import json
from functools import cache
from pathlib import Path

from tests.simulation.flows.language import Shape
from wfq.definition.home import Home
from wfq.definition.planning import compile_plan
from wfq.definition.validate import validate
from wfq.model.config import Authority, Config

_CONFIG = Config(authorities={"shop": Authority(("w",), ("money",))})
_FILE = Path(__file__).with_name("w.workflow.yaml")  # only ever in an overlay
_COMMAND = {"kind": "command", "argv": ["true"]}
_OBJECT = {"output": {"type": "object"}}
_TESTS = [
    *(("flag", test, True) for test in ("equals", "equals", "exists")),
    *(("n", test, bound) for test, bound in (("gt", 0), ("gte", 1), ("lt", 3), ("lte", 2))),
    *(("n", "not_equals", 0), ("n", "in", [1, 2, True]), ("rare", "exists", False)),
]


def random_definition(chance):
    """A valid definition, its plan, and the codes of what the validator refused on the way."""
    refused = []
    while True:
        written = _definition(chance)
        for _ in range(2):
            plan, issues = _validated(json.dumps(written))
            if plan:
                return written, plan, refused
            refused += (issue.code for issue in issues)
            if not all(_mend(written["steps"], issue) for issue in issues):
                break


@cache
def _validated(text):
    verdict = validate(Home(_FILE.parent, {_FILE: text.encode()}), _FILE, _CONFIG)
    return verdict.valid and compile_plan(verdict.draft, _CONFIG), verdict.issues


def _mend(steps, issue):
    if issue.code != "missing-human-gate":
        return False
    _, name, field, *_ = issue.path.split(".")
    (steps[name]["undo"] if field == "undo" else steps[name])["authority"] = "shop"
    return True


def _definition(chance):
    steps = _graph(chance)
    shape = Shape(steps)
    for name, step in steps.items():
        step |= _kind(chance, shape, name)
        step |= _fan_out(chance, shape, name) if chance.random() < 0.3 else {}
        for trait in TRAITS:
            step |= trait(chance, shape, name)
    return {
        "version": 2,
        "name": "w",
        "runs_on": "local",
        "concurrency": chance.randint(1, 3),
        **({"deadline_ms": chance.choice([1000, 5000])} if chance.random() < 0.25 else {}),
        "steps": steps,
        "result": [_ref(f"steps.{name}.output", default=None) for name in steps],
    }


def _graph(chance):
    steps, density = {}, chance.choice([0.3, 0.6, 0.9])
    looping = chance.choice([0, 0.3, 0.6])
    for number in range(chance.randint(2, 7)):
        name, shape = f"s{number}", Shape(steps)
        needs = {need for need in steps if chance.random() < density}
        first = chance.choice([*steps, name]) if chance.random() < looping else None
        body = {each for each in steps if first in (each, *shape.above[each])}
        if any(body & other and not other <= body for other in shape.loops.values()):
            first, body = None, set()
        needs |= body - {above for each in body for above in shape.above[each]}
        needs |= {last for last, other in shape.loops.items() if other & needs}
        steps[name] = {"needs": sorted(needs)}
        if first:
            steps[name]["exit"] = {"rework": first, "max_iterations": chance.choice([1, 2, 2, 3])}
    return steps


def _kind(chance, shape, name):
    """A loop often begins with a person, so that effects in it are often allowed."""
    leads = any(shape.steps[last]["exit"]["rework"] == name != last for last in shape.loops)
    [kind] = chance.choices(["command", "human", "wait"], [6, 12 if leads else 2, 1.5])
    if kind == "command":
        return _command(chance) | _OBJECT
    if kind == "human":
        return {"kind": kind, "prompt": "Go?"} | _sometimes(chance, 0.2, max_wait="1s")
    event = {"event": "paid", "key": _ref("input.n")} | _OBJECT
    times = [{"duration": "1s"}, {"until": "1970-01-01T00:16:41Z"}]  # A world begins at 16:40.
    return {"kind": kind} | chance.choice([*times, event, event | {"max_wait": "1s"}])


def _command(chance):
    fields = _COMMAND | {"side_effects": [chance.choice(["none", "write", "money", "money"])]}
    retries = {"retries": chance.randint(0, 2), "retry_delay_ms": chance.choice([0, 40])}
    return fields | _sometimes(chance, 0.5, idempotent=True, **retries)


def _fan_out(chance, shape, name):
    lists = [_ref("input.list"), [{"flag": True, "n": 1}, _ref("input")]]
    for need in shape.steps[name]["needs"]:
        path = f"steps.{need}.output" + ".list" * ("for_each" not in shape.steps[need])
        if _gives_fields(shape.steps[need]):
            lists += [_ref(path, **_sometimes(chance, 0.8, default=[]))] * 2
    pace = _sometimes(chance, 0.7, max_parallel=chance.randint(1, 2))
    return {"for_each": chance.choice(lists), **pace, **_sometimes(chance, 0.3, stagger="1s")}


def _branch(chance, shape, name):
    joins = ["all", "all", "any", "always"] if shape.steps[name]["needs"] else ["all"]
    on_error = chance.choice(["stop", "continue", "tolerate", "tolerate"])
    return {"join": chance.choice(joins), "on_error": on_error}


def _when(chance, shape, name):
    step = shape.steps[name]
    sources = ["input", *["item"] * 3 * ("for_each" in step), *step["needs"]]
    return _sometimes(chance, 0.25, when=_condition(chance, shape, sources))


def _exit(chance, shape, name):
    if "exit" not in (step := shape.steps[name]):
        return {}
    when = _test(chance, shape, name, of_status=False)
    if chance.random() < 0.3:
        when = {"any": [{"all": [when, when]}, {"ref": "loop.iteration", "gte": 2}]}
    elif chance.random() < 0.6:
        when = {"ref": "loop.iteration", "in": [2, 4, 5]}
    return {"exit": step["exit"] | {"when": when}}


def _inputs(chance, shape, name):
    return {} if shape.steps[name]["kind"] == "wait" else {"with": _mapping(chance, shape, name)}


def _undo(chance, shape, name):
    if shape.steps[name]["kind"] != "command" or chance.random() < 0.55:
        return {}
    mapping = [_ref(f"steps.{name}.output"), *_mapping(chance, shape, name)]
    return {"undo": _command(chance) | {"with": mapping}}


TRAITS = [_branch, _when, _exit, _inputs, _undo]


def _mapping(chance, shape, name):
    mapping = [_ref("input.value"), _ref("input.rare", default=_ref("input.n"))]
    for above in sorted(shape.above[name]):
        output = _ref(f"steps.{above}.output", **_sometimes(chance, 0.9, default="none"))
        mapping += chance.choice([[], [output], [output], [_ref(f"steps.{above}.status")]])
    if "for_each" in shape.steps[name]:
        mapping += [_ref("item"), _ref("index")]
    if around := shape.around(name):
        other = chance.choice(sorted(shape.loops[around[-1]]))
        earlier = _ref(f"loop.steps.{other}.output", default=0)
        mapping += chance.sample([_ref("loop.iteration"), _ref("loop.previous"), earlier], 2)
    return mapping[: chance.choice([1, 99, 99, 99])]


def _condition(chance, shape, sources, depth=2):
    if depth and chance.random() < 0.3:
        parts = [_condition(chance, shape, sources, depth - 1) for _ in range(2)]
        return {chance.choice(["all", "any"]): parts}
    return _test(chance, shape, chance.choice(sources))


def _test(chance, shape, source, of_status=True):
    field, test, operand = chance.choice(_TESTS)
    if (step := shape.steps.get(source)) is None:
        return {"ref": f"{source}.{field}", test: operand}
    if of_status and chance.random() < 0.4:
        tests = [("status", "in", ["failed", "skipped"]), ("status", "not_equals", "failed")]
        field, test, operand = chance.choice([*tests, ("error", "equals", None)])
        return {"ref": f"steps.{source}.{field}", test: operand}
    if step["kind"] == "human":
        field, test, operand = "approved", "equals", True
    elif not _gives_fields(step):
        field, test, operand = "until", "gte", "1970-01-01T00:16:42"
    return {"ref": f"steps.{source}.output{'.0' * ('for_each' in step)}.{field}", test: operand}


def _gives_fields(step):
    return step["kind"] == "command" or "event" in step


def _ref(path, **beside):
    return {"$ref": path, **beside}


def _sometimes(chance, often, **fields):
    return fields if chance.random() < often else {}
