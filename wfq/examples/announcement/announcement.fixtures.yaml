fixtures:
  - name: a note sends the draft back through the check
    input: { text: Dark mode is here. Find it in Settings. We worked very hard. }
    steps:
      review@1: { output: { approved: false, note: Good news for owls! } }
      review: { output: { approved: true } }
      post: { output: { status: 201, headers: {}, body: "" } }
    expect:
      output: { posted: Good news for owls! Dark mode is here. }
      steps: { draft: { iteration: 4 }, review: { iteration: 2 } }

  - name: nobody is asked about a draft that stays too long
    input: { text: This one sentence goes on and on and cannot be cut at all. }
    expect:
      steps: { check: { status: failed, iteration: 3 }, review: skipped }

  - name: nothing is posted after three declines
    input: { text: Dark mode is here. }
    steps:
      review: { output: { approved: false } }
    expect:
      steps: { review: { status: failed, iteration: 3 }, post: skipped }
