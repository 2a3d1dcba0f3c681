format: 1
id: ACP-OPTIONS-2
summary: '`session/options` creates no session and sends no update.'
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: Each look at the options leaves an empty thread behind.
covers: [ACP-OPTIONS-002]
after: connected
broken-by: { on: { host: { method: session/options } }, do: { patch: { method: session/new } } }
steps:
  - needs-session-capability: options
  - write: { file: previewed/file, text: "" }
  - call: { session/options: { cwd: "${root}/previewed" } }
  - never: { event: { notice: { method: session/update } }, for: 200ms }
  - when:
      value: $agent
      is: { agentCapabilities: { sessionCapabilities: { list: { $type: object } } } }
      steps: [ { call: { session/list: { cwd: "${root}/previewed" } }, ok: { sessions: [] } } ]
