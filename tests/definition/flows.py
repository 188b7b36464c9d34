"""Pieces of definitions with fan-outs, joins, loops and undos."""

PURE = {"kind": "command", "argv": ["true"], "side_effects": ["none"]}
ASK = {"kind": "human", "prompt": "Go?"}
PAY = PURE | {"side_effects": ["money"]}
EACH = {"for_each": {"$ref": "input.list"}}

EVERY_CONSTRUCT = """\
version: 2
name: flow
runs_on: local
concurrency_key: { $ref: input.account }
triggers:
  - type: manual
    into: { account: { $ref: payload.account, default: main } }
steps:
  list:
    kind: command
    side_effects: [read]
    needs: [mac.files]
    argv: [ls, { $ref: input.folder, default: . }]
    on_error: tolerate
  draft:
    kind: command
    side_effects: [none]
    needs: [list]
    for_each: { $ref: steps.list.output, default: [] }
    max_parallel: 4
    stagger: 1m
    when: { ref: item.size, gt: 0 }
    with:
      file: { $ref: item }
      round: { $ref: loop.iteration }
      note: { $ref: loop.previous.note, default: "" }
    argv: [cat]
  review:
    kind: human
    needs: [draft]
    prompt: Send these?
    exit:
      when:
        any:
          - { ref: steps.review.output.approved, equals: true }
          - all: [{ ref: loop.iteration, gte: 3 }, { ref: input.hurry, exists: true }]
      rework: draft
      max_iterations: 5
  charge:
    kind: command
    side_effects: [money]
    needs: [review, worker.till]
    argv: [charge]
    undo:
      kind: command
      side_effects: [money]
      with: { id: { $ref: steps.charge.output.id } }
      argv: [refund]
  settle: { kind: wait, needs: [charge], duration: 10m }
  report:
    kind: command
    side_effects: [none]
    needs: [settle]
    join: always
    when: { ref: steps.list.status, in: [succeeded, failed] }
    with: { why: { $ref: steps.list.error } }
    argv: [cat]
"""


def ref(path, **beside):
    return {"$ref": path, **beside}


def back_to(first, last, most=3):
    when = {"ref": f"steps.{last}.output", "exists": True}
    return {"exit": {"when": when, "rework": first, "max_iterations": most}}


def found(issues):
    return [(issue.path, issue.code) for issue in issues]


def only(issues, path, code, words=""):
    assert found(issues) == [(path, code)], issues
    assert words in issues[0].message, issues
