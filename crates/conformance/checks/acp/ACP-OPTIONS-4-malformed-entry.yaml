format: 1
id: ACP-OPTIONS-4
summary: A malformed initial option gets error -32602.
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: A host's mistake goes unseen, and the session runs on another model.
covers: [ACP-OPTIONS-004]
after: connected
broken-by: { on: { host: { method: session/new } }, do: { remove: /params/configOptions } }
steps:
  - needs-session-capability: options
  - set-up-with: { entries: [ { value: x } ], is: { error: { code: -32602 } } }
  - set-up-with: { entries: [ { configId: x, value: 42 } ], is: { error: { code: -32602 } } }
