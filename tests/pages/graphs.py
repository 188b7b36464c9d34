"""Steps with typed connections between them."""

from tests.fleet import shell


def holding(kind):
    return {"type": "object", "required": ["n"], "properties": {"n": {"type": kind}}}


def giving(kind, **fields):
    return shell(output=holding(kind), **fields)


def taking(source):
    mapping = {"with": {"n": {"$ref": f"steps.{source}.output.n"}}}
    return giving("integer", needs=[source], input=holding("integer"), **mapping)


def after(workflow):
    return {"type": "after", "workflow": workflow}
