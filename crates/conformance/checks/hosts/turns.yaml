# Legal but awkward turns: order, pace, and what a newer provider adds.
format: 1
provider: within-its-rights
checks:
  - id: FIELD-28
    level: "${level-for-new-messages}"
    summary: A message of a new type is skipped.
    harm: Upgrading the provider breaks every turn.
    exposes: refuses-new-messages
    mix: aside
    faults: { on: "${text}", times: 1, do: { to-host: "${new-message}" } }

  - id: HOST-20
    level: should
    summary: A known message that carries a new kind of item is skipped.
    harm: Upgrading the provider breaks the turns that use a new feature.
    rests-on: FIELD-28
    exposes: refuses-new-kinds
    mix: aside
    faults: { on: "${text}", times: 1, do: { to-host: "${new-kind}" } }

  - id: HOST-21
    level: should
    summary: A new field in a known message is ignored.
    harm: Upgrading the provider breaks every turn.
    rests-on: FIELD-28
    exposes: refuses-new-fields
    mix: aside
    faults: { on: "${text}", do: "${new-field}" }

  - id: HOST-22
    summary: A notice may come before the reply to the handshake.
    harm: A configuration warning stops the provider from starting.
    exposes: takes-the-next-line-for-the-reply
    mix: aside
    faults: { on: "${handshake-reply}", times: 1, do: { to-host: "${early-notice}" } }

  - id: FIELD-17
    summary: A turn may end before the request that started it is answered.
    harm: A fast turn stays busy for good.
    exposes: listens-only-after-the-reply
    script: "${hasty}"
    # The time is for a host that opens its event stream only when it has the reply.
    faults:
      - { on: "${accepted}", times: 1, do: { hold: { until: "${end}", for: 2s } } }

  - id: HOST-23
    level: "${level-for-subagents}"
    summary: Another session's output does not join or end this turn.
    harm: A subagent's words become the reply, or cut it short.
    exposes: ignores-session-ids
    mix: aside
    faults: { on: "${text}", times: 1, do: "${foreign}" }

  - id: HOST-24
    summary: A provider may take a second to start.
    harm: Sessions fail on a cold or busy machine.
    exposes: is-impatient
    faults: { on: start, do: { delay: 1s } }

  - id: HOST-25
    summary: A second of silence does not end a turn.
    harm: Replies are cut short whenever the model thinks.
    exposes: takes-silence-for-the-end
    turn: [{ wait: 1s }, { say: "${reply}" }]

  - id: HOST-26
    summary: An error that the provider is retrying does not fail the turn.
    harm: Turns fail that would have succeeded, and the provider works on unwatched.
    exposes: takes-a-retry-for-failure
    mix: aside
    faults: { on: "${text}", times: 1, do: { to-host: "${retrying}" } }

  - id: HOST-27
    summary: The reply that follows a tool call is not lost.
    harm: The user sees "Let me look" and never the answer.
    exposes: stops-at-the-first-tool
    turn: [{ say: Let me look. }, { shell: "true" }, { say: "${reply}" }]

  - id: FIELD-19
    summary: A turn that ends while the event stream is down is noticed.
    harm: The session shows as busy for good.
    exposes: reconnects-without-catching-up
    needs: "${event}"
    faults:
      - { on: "${text}", times: 1, do: [{ close: connection }, drop] }
      - { on: "${idle}", do: drop, optional: true }
    outcome: reply-or-failure

  - id: FIELD-16
    summary: An error with no idle event after it ends the turn.
    harm: The session stays busy, and its queue never moves.
    exposes: waits-for-idle-after-an-error
    graced: true
    needs: ["${event}", "${errs-without-idle}"]
    turn: [{ fail: 400 }]
    faults: { on: "${idle}", do: drop, optional: true }
    outcome: failure

  - id: HOST-28
    summary: The prompt waits until the event stream is open.
    harm: A fast turn is over before the host listens, and the session stays busy for good.
    exposes: listens-only-after-the-reply
    needs: "${listens}"
    script: "${hasty}"
    faults: { on: "${subscription}", times: 1, do: { delay: 500ms } }

  - id: HOST-76
    summary: A turn that says nothing ends.
    harm: The host waits for a reply that will not come, or crashes on its absence.
    exposes: waits-for-some-text
    turn: [{ shell: "true" }]
    outcome: reply-or-failure

  - id: HOST-77
    summary: A reply in 4,000 pieces arrives whole.
    harm: A long answer overflows a queue, or takes longer with every piece.
    exposes: drops-pieces-under-load
    reply: { $join: ["<", { $repeat: "0123456789abc", times: 615 }, ">"] }
    turn: [{ stream: { text: "${reply}", chunk: 2 } }]
    faults: { on: "${delta}", do: join }

  - id: HOST-78
    summary: A turn may call a dozen tools.
    harm: Long tasks hang at the second permission, or at a limit of the host's.
    exposes: keeps-one-open-request
    needs: "${listens}"
    script: "${asking}"
    # A host that runs each command in a terminal of its own may take a second for each.
    graced: true
    turn: { $join: [{ $repeat: [{ shell: "true" }], times: 12 }, [{ say: "${reply}" }]] }
    faults: { on: "${ask}", times: 1 }

  - id: FIELD-31
    summary: A message that is completed without having been streamed is shown.
    harm: The reply is empty.
    level: "${level-for-unstreamed}"
    exposes: reads-only-pieces
    mix: aside
    faults: { on: "${delta}", do: drop }

  - id: HOST-80
    summary: A message whose pieces stop early is shown as it was completed.
    harm: The reply is cut.
    rests-on: FIELD-31
    level: "${level-for-unstreamed}"
    exposes: reads-only-pieces
    turn: [{ stream: { text: "${reply}", chunk: 10 } }]
    faults: { on: "${delta}", nth: 2, times: always, do: drop }

  - id: HOST-81
    summary: An update may come before the reply that opens its session.
    harm: The host crashes on a session that it does not know yet.
    exposes: refuses-early-updates
    mix: aside
    faults: { on: "${ready}", times: 1, do: { to-host: "${early-update}" } }

  - id: HOST-82
    summary: A model error that the provider gets past by retrying does not fail the turn.
    harm: Turns fail that would have succeeded.
    rests-on: HOST-26
    exposes: takes-a-retry-for-failure
    needs: ["${retries}", "${listens}"]
    turn: [{ fail: { status: 429, times: 1 } }, { say: "${reply}" }]
