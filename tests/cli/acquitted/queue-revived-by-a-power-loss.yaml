# A power loss brought back a record with a queued prompt, and the new prompt waited behind that.
format: 1
id: queue-revived-by-a-power-loss
seed: 0
best-effort: true
given:
  scripts: { codex: { ignores: [end-of-input] }, opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }] } }
steps:
  - open-session: { session: chat-a, provider: codex }
  - open-session: { session: "chat/é.b" }
  - prompt: { session: "chat/é.b", text: say-slow }
  - prompt: { session: "chat/é.b", input: [], during_turn: wait }
  - fault: { by: runtime, after: { rename: "*/sessions/*" }, do: kill }
  - wait: 10ms
  - fault: { by: runtime, before: signal, do: power-loss }
  - hold: { by: runtime, before: file-sync, as: race }
  - open-session: {}
  - release: race
  - wait: 1ms
  - prompt: { session: "chat/é.b", text: say-endless }
