version: 2
name: event
description: Handle each content.received event.
runs_on: local
triggers:
  - type: manual
  # Try it: wfq emit content.received --input '{"text": "hello"}'
  - type: event
    name: content.received
queue_size: 100 # events that may wait while a run is going
input:
  type: object
  properties:
    text: { type: string }
steps:
  handle:
    kind: command
    side_effects: [none]
    argv: [cat]
    input:
      type: object
      properties:
        text: { type: string }
result: { $ref: steps.handle.output }
