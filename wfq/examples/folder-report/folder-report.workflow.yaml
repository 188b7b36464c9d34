# Three steps read a folder side by side on any worker. A fourth waits for the machine that has
# your files, and saves the report there.
#
#   kinds ──────┐
#   largest ────┼──> save
#   duplicates ─┘
version: 2
name: folder-report
description: Report what a folder holds, its largest files and its duplicates.
runs_on: local
concurrency: 3

# Every value has a JSON Schema. `wfq validate` checks that each connection fits before anything
# runs: change a `type` below and see what it says.
input:
  type: object
  required: [folder, save_to]
  additionalProperties: false
  properties:
    folder: { type: string, pattern: "^/", description: The absolute path of the folder to read. }
    save_to: { type: string, pattern: "^/", description: The absolute path of the file to write. }

steps:
  # A command is any program that reads JSON on stdin and prints JSON on stdout. With no `with`,
  # it gets the workflow's input. The script travels to the worker with the workflow.
  kinds:
    description: Count files and bytes by kind.
    kind: command
    argv: [python3, survey.py, kinds]
    side_effects: [read] # so it is safe to run again if its worker dies
    input: { type: object, required: [folder], properties: { folder: { type: string } } }
    output:
      type: object
      required: [files, bytes, kinds, unreadable, stopped_after]
      properties:
        files: { type: integer }
        bytes: { type: integer }
        unreadable: { type: integer }
        stopped_after: { type: [integer, "null"] }
        kinds:
          type: array
          items:
            type: object
            required: [kind, files, bytes]
            properties:
              kind: { type: string }
              files: { type: integer }
              bytes: { type: integer }

  largest:
    description: List the largest files.
    kind: command
    argv: [python3, survey.py, largest]
    side_effects: [read]
    input: { type: object, required: [folder], properties: { folder: { type: string } } }
    output:
      type: array
      items:
        type: object
        required: [path, bytes]
        properties:
          path: { type: string }
          bytes: { type: integer }

  duplicates:
    description: Find files with the same content.
    kind: command
    argv: [python3, survey.py, duplicates]
    side_effects: [read]
    input: { type: object, required: [folder], properties: { folder: { type: string } } }
    output:
      type: object
      required: [spare_bytes, sets, top, not_compared, max_hashed_bytes]
      properties:
        spare_bytes: { type: integer }
        sets: { type: integer }
        not_compared: { type: integer }
        max_hashed_bytes: { type: integer }
        top:
          type: array
          items:
            type: object
            required: [paths, copies, bytes]
            properties:
              paths: { type: array, items: { type: string } }
              copies: { type: integer }
              bytes: { type: integer }

  # An action is a Python function. Its schemas are in actions/A_SAVE_REPORT/action.json.
  save:
    description: Write the report as Markdown.
    uses: A_SAVE_REPORT
    # `mac.files` is not a step but a need: only a worker that offers it may run this.
    needs: [kinds, largest, duplicates, mac.files]
    side_effects: [write]
    idempotent: true
    with:
      folder: { $ref: input.folder }
      save_to: { $ref: input.save_to }
      contents: { $ref: steps.kinds.output }
      largest: { $ref: steps.largest.output }
      duplicates: { $ref: steps.duplicates.output }

result:
  saved_to: { $ref: steps.save.output.saved_to }
  files: { $ref: steps.kinds.output.files }
  bytes: { $ref: steps.kinds.output.bytes }
  report: { $ref: steps.save.output.report }

output:
  type: object
  required: [saved_to, files, bytes, report]
  properties:
    saved_to: { type: string }
    files: { type: integer }
    bytes: { type: integer }
    report: { type: string }
