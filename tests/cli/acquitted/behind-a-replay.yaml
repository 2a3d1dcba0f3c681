# The run ended while a message waited behind a replay that still had time to start.
format: 1
id: behind-a-replay
seed: 0
best-effort: true
steps:
  - scripts: { opencode: { manual: true } }
  - open-session: { session: s }
  - prompt: { session: s, text: "Message A" }
  - prompt: { session: s, text: "Message B" }
