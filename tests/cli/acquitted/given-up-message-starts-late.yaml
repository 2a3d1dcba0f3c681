# A message that was given up started just as the next turn ended, and its answer belongs to the turn after.
format: 1
id: given-up-message-starts-late
seed: 5
best-effort: true
given:
  settings: { queue: { call_tries: 2 } }
  sandboxes: {}
steps:
  - open-session: { session: queue-b }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: {} }
  - freeze: opencode
  - prompt: { session: queue-b, text: task-cut }
  - wait: 36s
  - prompt: { session: queue-b, text: task-failing }
