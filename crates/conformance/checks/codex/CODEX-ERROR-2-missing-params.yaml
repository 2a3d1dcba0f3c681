format: 1
id: CODEX-ERROR-2
summary: A request that lacks a required field gets an error.
level: must
rests-on: The app-server schema, TurnStartParams
harm: A host's mistake shows as a hang, not as a message.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: drop }
steps:
  - call: { turn/start: {} }
    error: $any
  - new-thread
