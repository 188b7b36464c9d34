"""What a new workflow starts from. Each template is the YAML file of its name in this folder."""

DEFAULT = "echo"

TEMPLATES = {
    "echo": "One command that gives its input back; the default",
    "scheduled": "Runs every morning at eight, on a cron",
    "event": "Runs when a named event is emitted, with the event's input",
    "after-chain": "Runs on another workflow's result; needs --after",
    "human-approval": "Waits for a person's approval before a step that sends",
    "model-typed": "Asks a model, and holds its answer to a schema",
}
