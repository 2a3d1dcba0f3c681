# The provider broke. The host should say so, in time, and leave nothing behind.
format: 1
provider: broken
checks:
  - id: HOST-50
    summary: A turn that the model failed is reported as a failure.
    harm: An empty reply, or an error text, passes for the answer.
    exposes: ignores-how-the-turn-ended
    mix: ending
    turn: [{ fail: 400 }]
    outcome: failure

  - id: HOST-51
    summary: A prompt that is refused with an error is reported as a failure.
    harm: The host waits for a turn that never began.
    exposes: ignores-error-replies
    mix: ending
    faults: { on: "${prompt}", do: { answer: "${refusal}" } }
    outcome: failure

  - id: HOST-52
    summary: A refused handshake ends the run.
    harm: The host waits for a provider that will never be ready.
    exposes: ignores-error-replies
    faults: { on: "${handshake}", do: [{ answer: "${handshake-refusal}" }] }
    outcome: reply-or-failure

  - id: HOST-53
    summary: A provider that exits at once is reported as a failure.
    harm: A bad flag or a missing login shows as an endless start.
    exposes: misses-the-death
    faults: { on: start, do: { exit: 1 } }
    outcome: failure

  - id: HOST-54
    level: should
    summary: The failure quotes what the provider said on stderr.
    harm: The user sees "exit code 1" and not the cause.
    exposes: hides-stderr
    faults: { on: start, do: [{ stderr: "Error: the login has expired\n" }, { delay: 100ms }, { exit: 1 }] }
    outcome: failure
    shows: the login has expired

  - id: FIELD-6
    summary: A provider that is killed during a turn fails the turn.
    harm: The session shows as working for hours.
    exposes: misses-the-death
    mix: ending
    faults: { on: "${end}", do: { kill: KILL } }
    outcome: failure

  - id: HOST-55
    summary: A provider that exits 0 during a turn fails the turn.
    harm: Half an answer passes for all of it.
    rests-on: FIELD-6
    exposes: takes-exit-0-for-success
    mix: ending
    faults: { on: "${end}", do: { exit: 0 } }
    outcome: failure

  - id: HOST-56
    summary: A provider that dies in the middle of a message fails the turn.
    harm: The host waits for the rest of the line.
    rests-on: FIELD-6
    exposes: waits-for-the-rest
    mix: ending
    faults: { on: "${end}", do: [{ truncate: 20 }, forward, { delay: 200ms }, { kill: SEGV }] }
    outcome: failure

  - id: HOST-57
    summary: A death is noticed although a child keeps the provider's stdout open.
    harm: The session shows as working until the child exits.
    rests-on: FIELD-7
    exposes: waits-for-end-of-stream
    graced: true
    needs: "${pipes}"
    leftovers: allowed
    faults: { on: "${end}", do: [{ leave-child: session }, { kill: KILL }] }
    outcome: failure

  - id: HOST-58
    summary: A provider that dies while its request is open fails the turn.
    harm: The host shows a question that nobody is waiting on, or crashes as it answers.
    rests-on: FIELD-6
    exposes: misses-the-death
    mix: ending
    needs: "${listens}"
    script: "${asking}"
    turn: [{ shell: "true" }, { say: "${reply}" }]
    faults: { on: "${ask}", do: [forward, { kill: KILL }] }
    outcome: failure

  - id: FIELD-8
    summary: A prompt that is written to a closed pipe fails that turn alone.
    harm: EPIPE takes the whole host down, or the prompt is lost without a word.
    exposes: mishandles-epipe
    faults: { on: "${ready}", do: [{ close: stdin }, forward, { delay: 300ms }, { exit: 1 }] }
    outcome: failure

  - id: FIELD-13
    summary: A prompt that the provider took but never acknowledged is not sent again.
    harm: The agent does the work twice.
    exposes: resends-blindly
    faults:
      - { on: "${prompt}", do: [forward, { delay: 1s }, { kill: KILL }] }
      - { on: { provider: $any }, after: "${prompt}", do: drop, optional: true }
      # By the turn's end the model has surely had the prompt.
      - { on: "${end}", do: { kill: KILL }, optional: true }
    outcome: failure

  - id: HOST-59
    summary: A prompt whose connection drops before the response is not sent again.
    harm: The agent does the work twice.
    rests-on: FIELD-13
    exposes: resends-blindly
    faults: { on: "${prompt-reply}", times: 1, do: [{ close: connection }, drop] }
    outcome: reply-or-failure

  - id: HOST-60
    level: should
    summary: A provider that closes stdout and lives on fails the turn.
    harm: The session shows as working for good.
    rests-on: FIELD-11
    exposes: waits-for-the-exit
    graced: true
    needs: "${pipes}"
    faults: { on: "${end}", do: [{ close: stdout }, hang] }
    outcome: failure

  - id: FIELD-12
    summary: A prompt that waits behind a turn that dies is answered, or reported as failed.
    harm: The second message vanishes.
    exposes: drops-its-queue
    host: daemon
    steps:
      - start: { faults: { on: "${end}", times: 1, do: [{ pause: cue }, { kill: KILL }] }, outcome: failure }
      - start: { outcome: reply-or-failure }

  - id: FIELD-18
    level: should
    summary: An event stream that falls silent is given up.
    harm: After a laptop sleeps, the session looks connected and is frozen.
    exposes: trusts-a-silent-stream
    takes: 60s
    needs: "${event}"
    faults: { on: "${text}", times: 1, do: { pause: for-good } }
    outcome: reply-or-failure

  - id: FIELD-2
    level: should
    summary: A log line on stdout is skipped.
    harm: A shell profile or a plugin that prints stops every session.
    exposes: refuses-noise
    mix: aside
    needs: "${pipes}"
    faults: { on: start, do: { raw: "Loaded cached credentials.\n" } }

  - id: HOST-61
    level: should
    summary: A terminal escape that is glued to a message does not hang the turn.
    harm: The message is dropped without a word, and the host waits for it.
    rests-on: FIELD-2
    exposes: drops-spoiled-lines
    needs: ["${pipes}", "${outlives-a-turn}"]
    faults: { on: "${end}", do: { raw: "\e]0;agent\a" } }
    outcome: reply-or-failure

  - id: HOST-62
    summary: A line that is not UTF-8 does not hang the turn.
    harm: The reader dies while the host waits on it.
    exposes: lets-its-reader-die
    needs: "${pipes}"
    faults: { on: "${text}", times: 1, do: { raw: { $hex: fffe80c30a } } }
    outcome: reply-or-failure

  - id: HOST-63
    summary: JSON that is not an object does not hang the turn.
    harm: The reader dies while the host waits on it.
    exposes: lets-its-reader-die
    needs: "${pipes}"
    faults: { on: "${text}", times: 1, do: { raw: "null\n42\n\"text\"\n" } }
    outcome: reply-or-failure

  - id: HOST-64
    level: should
    summary: A reply that nobody asked for is skipped.
    harm: A late reply to a request that timed out ends the session.
    exposes: refuses-stray-replies
    mix: aside
    faults: { on: "${text}", times: 1, do: { to-host: "${stray-reply}" } }

  - id: HOST-65
    summary: A provider that dies in its handshake fails the prompt.
    harm: A request that was waiting for its reply waits for good.
    rests-on: FIELD-6
    exposes: misses-the-death
    mix: ending
    faults: { on: "${handshake}", do: { kill: KILL } }
    outcome: failure

  - id: HOST-66
    summary: A provider that exits 0 at once is reported as a failure.
    harm: An empty reply passes for the answer.
    rests-on: FIELD-6
    exposes: takes-exit-0-for-success
    needs: "${end}"
    faults: { on: start, do: { exit: 0 } }
    outcome: failure

  - id: HOST-67
    summary: A provider that exits 0 after half of its reply fails the turn.
    harm: Half an answer passes for all of it.
    rests-on: FIELD-6
    exposes: takes-exit-0-for-success
    turn: [{ say: Let me look. }, { shell: "true" }, { say: Nearly there. }, { shell: "true" }, { say: "${reply}" }]
    faults: { on: "${text}", nth: 2, do: { exit: 0 } }
    outcome: reply-or-failure

  - id: HOST-68
    summary: A session that cannot be opened is reported as a failure.
    harm: The host goes on with no session, or waits for one.
    exposes: ignores-error-replies
    mix: ending
    faults: { on: "${open-session}", do: { answer: "${refusal}" } }
    outcome: reply-or-failure

  - id: HOST-69
    summary: An error page that is not JSON is reported as a failure.
    harm: A proxy's 502 crashes the host, or passes for an accepted prompt.
    exposes: ignores-error-replies
    mix: ending
    faults: { on: "${prompt}", do: { answer: "${error-page}" } }
    outcome: failure

  - id: FIELD-11
    summary: The late exit of a provider that was replaced does not end its successor's turn.
    harm: A turn fails for the death of a process that it never used.
    exposes: keeps-a-dead-session
    host: daemon
    graced: true
    steps:
      - ask:
          needs: "${pipes}"
          faults:
            - { on: "${end}", do: [{ close: stdout }, { delay: 1s }, { exit: 1 }] }
            - { on: term, do: drop, optional: true }
          outcome: failure
      - ask: { turn: [{ wait: 1200ms }, { say: "${reply}" }] }

  - id: FIELD-34
    level: should
    summary: A turn is settled although its thread only went idle.
    harm: The session stays busy for good.
    exposes: waits-for-a-lost-end
    graced: true
    needs: "${idles}"
    faults: { on: "${end}", do: drop }
    outcome: reply-or-failure

  - id: FIELD-35
    level: should
    summary: The turn that took the prompt is followed, whatever id the reply gave.
    harm: The host waits for a turn that never starts.
    exposes: trusts-the-turn-id
    faults: { on: "${accepted}", do: "${other-turn-id}" }
    outcome: reply-or-failure
