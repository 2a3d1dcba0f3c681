# A provider announces a turn before it has opened the thread.
format: 1
id: turn-before-the-greeting
seed: 0
best-effort: true
steps:
  - programs: { codex: [puppet] }
  - open-session: { session: chat-puppet-sessions-5, provider: codex, as: sessions-6 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000003609427 } } }
  - reply: { from: codex, result: {} }
  - kill: codex
  - hold: { by: runtime, after: { spawn: codex }, as: fault-2 }
  - prompt: { session: chat-puppet-sessions-5, text: hello, as: sessions-13 }
  - send: { json: { method: turn/started, params: { turn: { id: sessions-14 }, threadId: 0199a213-81c0-7800-8aa1-000003609427 } }, from: codex }
  - hold: { by: runtime, before: file-sync, as: race }
  - release: fault-2
  - interrupt: { session: chat-puppet-sessions-5 }
