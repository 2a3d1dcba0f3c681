# Legal but awkward turns: order, pace, and what a newer provider adds.
format: 1
provider: within-its-rights
checks:
  - id: FIELD-28
    summary: A message of a new type is skipped.
    harm: Upgrading the provider breaks every turn.
    exposes: refuses-new-messages
    faults: { on: "${text}", times: 1, do: { to-host: "${new-message}" } }

  - id: HOST-20
    level: should
    summary: A known message that carries a new kind of item is skipped.
    harm: Upgrading the provider breaks the turns that use a new feature.
    rests-on: FIELD-28
    exposes: refuses-new-kinds
    faults: { on: "${text}", times: 1, do: { to-host: "${new-kind}" } }

  - id: HOST-21
    level: should
    summary: A new field in a known message is ignored.
    harm: Upgrading the provider breaks every turn.
    rests-on: FIELD-28
    exposes: refuses-new-fields
    faults: { on: "${text}", do: "${new-field}" }

  - id: HOST-22
    summary: A notice may come before the reply to the handshake.
    harm: A configuration warning stops the provider from starting.
    exposes: takes-the-next-line-for-the-reply
    faults: { on: "${handshake-reply}", times: 1, do: { to-host: "${early-notice}" } }

  - id: FIELD-17
    summary: A turn may end before the request that started it is answered.
    harm: A fast turn stays busy for good.
    exposes: listens-only-after-the-reply
    # The time is for a host that opens its event stream only when it has the reply.
    faults:
      - { on: "${accepted}", times: 1, do: { hold: { until: "${end}", for: 2s } } }

  - id: HOST-23
    level: should
    summary: Another session's output does not join or end this turn.
    harm: A subagent's words become the reply, or cut it short.
    exposes: ignores-session-ids
    faults: { on: "${text}", times: 1, do: "${foreign}" }
    hides: Meant for someone else.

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
    level: should
    summary: An error that the provider is retrying does not fail the turn.
    harm: Turns fail that would have succeeded, and the provider works on unwatched.
    exposes: takes-a-retry-for-failure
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
    needs: "${event}"
    turn: [{ fail: 400 }]
    faults: { on: "${idle}", do: drop, optional: true }
    outcome: failure
