format: 1
id: CODEX-ERROR-1
summary: An unknown method gets an error.
level: must
rests-on: 'JSON-RPC 2.0, section 5.1: method not found'
harm: A newer host that probes for a feature waits for ever.
after: connected
broken-by: { on: { host: { method: sessim/unknown } }, do: drop }
steps:
  - call: { sessim/unknown: {} }
    error: $any
