"""The steps that both drivers' tests use."""


def ref(path):
    return {"$ref": path}


def paid(**fields):
    return {"kind": "wait", "event": "paid", "key": ref("input.order"), **fields}


def until_done(step, most=5):
    """An exit that goes round again until an event's payload says `done`."""
    when = {"ref": f"steps.{step}.output.done", "equals": True}
    return {"when": when, "rework": step, "max_iterations": most}
