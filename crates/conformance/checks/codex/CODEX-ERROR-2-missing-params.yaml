format: 1
id: CODEX-ERROR-2
summary: A request that lacks a required field gets an error.
level: must
rests-on: 'JSON-RPC 2.0, section 5.1: invalid params'
harm: A host's mistake shows as a hang, not as a message.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: drop }
steps:
  - call: { turn/start: {} }
    error: $any
  - new-thread
