# A proof had to close the status tabs that a crash left open, and its short timeout ran out.
format: 1
id: proof-rushed-after-a-crash
seed: 0
best-effort: true
given:
  settings: { ownership: { proof_timeout: 1500ms } }
  scripts: { codex: { tui: { generation: full-screen } }, opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }] } }
steps:
  - open-session: { session: chat-a }
  - prompt: { session: chat-a, text: say-slow }
  - prompt: { session: chat-a, text: "say-endless sessions-15", during_turn: wait }
  - fault: { by: runtime, after: { rename: "*/sessions/*" }, nth: 3, do: kill }
  - panes: { own-8: {} }
  - adopt: { session: own-8, pane: own-8 }
  - handoff: {}
  - wait: 250ms
  - kill: runtime
