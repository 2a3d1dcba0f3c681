# The server fails a run and sends neither an error nor an idle.
format: 1
id: run-that-ends-without-a-word
seed: 0
best-effort: true
steps:
  - scripts: { opencode: { turns: [[{ fail: 400 }]], ending: [] } }
  - open-session: { session: s }
  - prompt: { session: s, text: first }
