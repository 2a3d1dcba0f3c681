format: 1
id: CODEX-TURN-1
summary: The provider initializes, starts a thread and completes a turn.
level: must
rests-on: The app-server README, "Lifecycle Overview"
harm: No turn with this provider ends well.
broken-by: { on: { provider: { method: turn/completed } }, do: { patch: { params: { turn: { status: inProgress } } } } }
steps:
  - connect
  - new-thread
  - start-turn
  - assume:
      event: [ { model.request: $any }, { notice: { method: turn/completed } }, { exit: $any } ]
      else: the provider neither answered nor asked the fake model; --profile or --env can point it there
  # The step above may have taken the completion, which `order` finds all the same.
  - expect: { order: [ { notice: { method: turn/completed, params: { turn: { id: $turn } } } } ] }
  - assert:
      events: { notice: { method: turn/completed, params: { turn: { id: $turn } } } }
      is: { $first: { params: { turn: { status: completed } } } }
