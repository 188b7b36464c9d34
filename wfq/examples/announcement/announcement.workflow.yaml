version: 2
name: announcement
description: Rework a draft until it is short enough and a person approves it, and then post it.
runs_on: local
input:
  type: object
  required: [text]
  properties:
    text: { type: string }
steps:
  draft:
    kind: command
    side_effects: [none]
    argv: [python3, draft.py]
    with:
      text: { $ref: loop.steps.draft.output, default: { $ref: input.text } }
      # loop.previous is the output of whichever step sent the work back: check, or review.
      feedback: { $ref: loop.previous, default: {} }
    output: { type: string }

  # The inner loop. It gets three tries afresh each time that the person declines.
  check:
    kind: command
    needs: [draft]
    side_effects: [none]
    argv: [python3, -c, "import json; print(json.dumps({'words': len(json.loads(input()).split())}))"]
    with: { $ref: steps.draft.output }
    output:
      type: object
      required: [words]
      properties:
        words: { type: integer }
    exit:
      when: { ref: steps.check.output.words, lte: 10 }
      rework: draft
      max_iterations: 3

  # The outer loop. The person sees only drafts that have passed the check.
  review:
    kind: human
    needs: [check]
    prompt: Post this? To have it start with another sentence, decline with that as your note.
    max_wait: 3d
    with: { $ref: steps.draft.output }
    exit:
      when: { ref: steps.review.output.approved, equals: true }
      rework: draft
      max_iterations: 3

  post:
    uses: A_SEND_REQUEST
    needs: [review]
    with:
      url: http://127.0.0.1:8803/posts
      text: { $ref: steps.draft.output }
result: { posted: { $ref: steps.draft.output } }
