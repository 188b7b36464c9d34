fixtures:
  - name: a known post is neither read nor added
    input: { id: tea, title: Tea, updated: "2027-01-04" }
    memory:
      - sync.record: { scope: posts, id: tea, fingerprint: "2027-01-04" }
    expect:
      steps: { read: skipped, add: skipped }

  - name: a post that could not be added is not recorded
    input: { id: tea, title: Tea, updated: "2027-01-04" }
    steps:
      read: { output: { status: 200, headers: {}, body: A post. } }
      add: { error: the digest is down }
    expect:
      steps: { add: failed, record: skipped }
