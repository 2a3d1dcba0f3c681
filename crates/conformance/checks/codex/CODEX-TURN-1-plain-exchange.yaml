format: 1
id: CODEX-TURN-1
summary: The provider initializes, starts a thread and completes a turn.
level: must
rests-on: The app-server schema, `initialize`, `thread/start`, `turn/start` and `turn/completed`
harm: No host can use this provider.
broken-by: { on: { provider: { method: turn/completed } }, do: { patch: { params: { turn: { status: inProgress } } } } }
steps:
  - connect
  - new-thread
  - start-turn
  - assume:
      event: [ { model.request: $any }, { notice: { method: turn/completed } }, { exit: $any } ]
      else: the provider neither answered nor asked the fake model; --profile or --env can point it there
  - ends
