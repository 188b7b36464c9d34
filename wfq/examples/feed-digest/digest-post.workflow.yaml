version: 2
name: digest-post
description: Add one post to the digest, unless this version of it is there already.
runs_on: local
input:
  type: object
  required: [id, title, updated]
  properties:
    id: { type: string }
    title: { type: string }
    updated: { type: string }
steps:
  check:
    uses: sync.check
    with: { scope: posts, id: { $ref: input.id }, fingerprint: { $ref: input.updated } }

  read:
    uses: A_FETCH_URL
    needs: [check]
    when: { ref: steps.check.output.status, in: [new, changed] }
    with:
      url: http://127.0.0.1:8801/posts
      path: [{ $ref: input.id }]
      as: text

  add:
    uses: A_SEND_REQUEST
    needs: [read]
    authority: digest
    with:
      url: http://127.0.0.1:8801/digest
      json:
        status: { $ref: steps.check.output.status }
        title: { $ref: input.title }
        text: { $ref: steps.read.output.body }

  # Last, so that a post that could not be read or added is still new to the next run.
  record:
    uses: sync.record
    needs: [add]
    with: { scope: posts, id: { $ref: input.id }, fingerprint: { $ref: input.updated } }
result: { id: { $ref: input.id }, status: { $ref: steps.check.output.status } }
