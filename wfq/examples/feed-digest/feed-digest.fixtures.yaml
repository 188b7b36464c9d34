fixtures:
  - name: a post is new, changed or unchanged by what is remembered
    memory:
      - { workflow: digest-post, sync.record: { scope: posts, id: tea, fingerprint: "2027-01-04" } }
      - { workflow: digest-post, sync.record: { scope: posts, id: jam, fingerprint: "2027-01-04" } }
    steps:
      feed:
        output:
          status: 200
          headers: {}
          body:
            posts:
              - { id: tea, title: Tea, updated: "2027-01-04" }
              - { id: jam, title: Jam, updated: "2027-01-05" }
              - { id: rye, title: Rye, updated: "2027-01-06" }
      posts:
        steps:
          read: { output: { status: 200, headers: {}, body: A post. } }
          add: { output: { status: 201, headers: {}, body: "" } }
    expect:
      output:
        - { id: tea, status: unchanged }
        - { id: jam, status: changed }
        - { id: rye, status: new }
