version: 2
name: human-approval
description: Send a text once a person has approved it.
runs_on: local
triggers:
  - type: manual
input:
  type: object
  properties:
    text: { type: string }
steps:
  review:
    kind: human
    prompt: May this text be sent?
  # A step that sends, pays or deploys needs a human step before it.
  send:
    kind: command
    needs: [review]
    when: { ref: steps.review.output.approved, equals: true }
    side_effects: [outbound]
    argv: [cat] # put the program that sends here
