version: 2
name: echo
description: Give the input back.
runs_on: local
triggers:
  - type: manual
input:
  type: object
  properties:
    text: { type: string }
steps:
  # A command reads its input as JSON on stdin, and prints one JSON value.
  echo:
    kind: command
    side_effects: [none]
    argv: [cat]
    input:
      type: object
      properties:
        text: { type: string }
    output:
      type: object
      properties:
        text: { type: string }
result: { $ref: steps.echo.output }
