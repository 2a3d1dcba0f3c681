# The owner's shell starts another Codex after the first has died.
format: 1
id: launcher-goes-on
seed: 0
best-effort: true
steps:
  - settings: { ownership: { terminal_command: [sh, codex] } }
  - open-session: { session: s, provider: codex }
  - handoff: { as: x, session: s, to: terminal }
  - wait: 50ms
  - kill: runtime
  - swap: { process: codex }
