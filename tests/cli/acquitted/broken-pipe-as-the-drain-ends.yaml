# The wait after a broken pipe ends at the instant at which the wait for the last words does.
format: 1
id: broken-pipe-as-the-drain-ends
seed: 3
best-effort: true
steps:
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-13, provider: codex, as: sessions-14 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000030b2ef77 } } }
  - reply: { from: codex, result: {} }
  - tell: { to: codex, run: [puppet, "--script-json", "{\"ignore-eof\":true}"] }
  - send: { raw: "given-7fce01b2 session-90d1c4e7  is not valid", stream: stderr, from: codex }
  - kill: codex
  - prompt: { session: chat-puppet-sessions-13, text: hello }
