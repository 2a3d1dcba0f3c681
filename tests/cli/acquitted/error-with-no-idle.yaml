# The server's last word is an error, a moment after its last message.
format: 1
id: error-with-no-idle
seed: 0
best-effort: true
steps:
  - scripts: { opencode: { turns: [[{ wait: 1ms }, { fail: 400 }]], ending: [error] } }
  - open-session: { session: s }
  - prompt: { session: s, text: second }
