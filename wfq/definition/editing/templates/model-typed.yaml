version: 2
name: model-typed
description: Summarize a text with a model.
runs_on: local
triggers:
  - type: manual
input:
  type: object
  required: [text]
  properties:
    text: { type: string }
steps:
  summarize:
    kind: model
    lane: openaiLow
    prompt: Summarize the text in one sentence.
    with:
      text: { $ref: input.text }
    input:
      type: object
      required: [text]
      properties:
        text: { type: string }
    # An answer that does not fit this schema fails the step.
    output:
      type: object
      required: [summary]
      properties:
        summary: { type: string }
      additionalProperties: false
result: { $ref: steps.summarize.output }
