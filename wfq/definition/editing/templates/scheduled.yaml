version: 2
name: scheduled
description: Report the date every morning.
runs_on: local
triggers:
  - type: manual
  - type: schedule
    cron: "0 8 * * *"
    timezone: UTC
    missed_run: once # after an outage, catch up with one run
steps:
  report:
    kind: command
    side_effects: [none]
    argv: [date, -u, '+{"date": "%Y-%m-%d"}']
    output:
      type: object
      required: [date]
      properties:
        date: { type: string, format: date }
result: { $ref: steps.report.output }
