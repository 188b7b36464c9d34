version: 2
name: feed-digest
description: Add each new or changed post of a feed to a digest, once.
runs_on: local
triggers:
  - type: manual
  - { type: interval, minutes: 60 }
steps:
  feed:
    uses: A_FETCH_URL
    retries: 2
    retry_delay_ms: 1000
    with: { url: "http://127.0.0.1:8801/feed.json" }

  # A child for each post records it by itself, so one that fails costs the others nothing.
  posts:
    kind: workflow
    workflow: digest-post
    needs: [feed]
    for_each: { $ref: steps.feed.output.body.posts }
    max_parallel: 4
    on_error: continue
result: { $ref: steps.posts.output }
