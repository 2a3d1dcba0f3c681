# The run ends as its step does, while the proxy reads the history.
format: 1
id: step-ends-with-its-run
seed: 0
best-effort: true
steps:
  - scripts: { opencode: { turns: [[{ wait: 70ms }, { fail: 400 }]], lag: 1ms, ending: [error] } }
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - wait: 1070ms
  - prompt: { session: s, text: second }
  - prompt: { session: s, text: second }
