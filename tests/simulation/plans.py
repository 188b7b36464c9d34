"""Random workflows. Each trait of a step is one function that gives some of its fields."""

from wfq.definition.kinship import with_children
from wfq.model.bundle import Manifest
from wfq.model.conditions import Condition
from wfq.model.kinds.command import Command
from wfq.model.kinds.human import Human
from wfq.model.kinds.workflow import Child
from wfq.model.plan import Plan, Step

PLANTED = "planted-value"  # in every input, output and stderr
_OUTPUT = {"type": "object"}


def random_family(chance):
    """By name, which stands for a bundle's hash too: `w`, and the workflows that it calls."""
    manifests, data_class = {}, chance.choice(["internal", "internal", "confidential"])

    def add(name, generations):
        steps, density = {}, chance.choice([0.2, 0.5, 0.8])
        for number in range(chance.randint(1, 9 if name == "w" else 3)):
            fields = {"needs": tuple(need for need in steps if chance.random() < density)}
            for trait in TRAITS:
                fields |= trait(chance, fields, steps)
            if generations and chance.random() < 0.3:
                fields |= _call(chance, add(f"{name}-{number}", generations - 1))
            if name != "w" and "when" in fields and fields["when"].ref == "input.flag":
                del fields["when"]  # A child's input is a list.
            steps[f"s{number}"] = Step(f"s{number}", output_schema=_OUTPUT, **fields)
        plan = Plan(
            name,
            steps,
            concurrency=chance.randint(1, 4),
            deadline_ms=chance.choice([None, None, None, 300, 3000]),
            data_class=data_class,
            has_result=name != "w",
            result={"flag": True, "value": {"$ref": "input"}},
        )
        called = {s.work.workflow: s.work.workflow for s in steps.values() if is_call(s)}
        plan = with_children(plan, {child: manifests[child].plan for child in called})
        manifests[name] = Manifest(plan, {}, called)
        return name

    add("w", chance.choice([0, 0, 0, 0, 1, 2]))
    return manifests


def is_call(step):
    return step.work.kind == "workflow"


def _call(chance, workflow):
    work = Child(workflow, chance.choice([None, None, None, 500]))
    placed = {"worker_needs": (), "max_wait_ms": None}
    return {"work": work, "retries": chance.randint(0, 2), **placed}


def is_human(step):
    return step.work.kind == "human"


def is_wait(step):
    return step.work.kind == "wait"


def _work(chance, fields, earlier):
    if chance.random() < 0.2:
        return {"work": Human(), "safe": True}
    return {"work": Command(("true",)), "safe": chance.random() < 0.5}


def _inputs(chance, fields, earlier):
    paths = ["input", "trigger.run_id"]
    paths += [f"steps.{need}.output" for need in fields["needs"] if chance.random() < 0.7]
    paths += ["input.absent"] * (chance.random() < 0.01)
    return {"mapping": [{"$ref": path} for path in paths]}


def _condition(chance, fields, earlier):
    paths = ["input.flag", *(f"steps.{need}.output.flag" for need in fields["needs"])]
    path = "input.absent" if chance.random() < 0.05 else chance.choice(paths)
    return {"when": Condition(path, True)} if chance.random() < 0.2 else {}


def _failure(chance, fields, earlier):
    return {
        "retries": chance.randint(0, 3) if fields["safe"] else 0,
        "retry_delay_ms": chance.choice([0, 40]),
        "retry_backoff": chance.choice(["fixed", "exponential"]),
        "retry_delay_max_ms": chance.choice([None, 100]),
        "retry_on_timeout": chance.random() < 0.5,
        "on_error": chance.choice(["stop", "continue"]),
    }


def _placement(chance, fields, earlier):
    return {"worker_needs": ("mac.files",), "max_wait_ms": 100} if chance.random() < 0.2 else {}


def _gate(chance, fields, earlier):
    """With no human step before it, it has a standing authority."""
    if fields["work"].kind == "human" or chance.random() < 0.6:
        return {}
    before = set(fields["needs"])
    for name in reversed(earlier):
        before.update(earlier[name].needs if name in before else ())
    humans = tuple(name for name, step in earlier.items() if name in before and is_human(step))
    return {"gated_effects": ("money",), "approvers": humans}


TRAITS = [_work, _inputs, _condition, _failure, _placement, _gate]
