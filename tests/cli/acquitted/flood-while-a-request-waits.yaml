# The provider sends too much while the runtime's request has yet to be written.
format: 1
id: flood-while-a-request-waits
seed: 0
best-effort: true
given:
  settings: { sessions: { held_frames: 16 } }
steps:
  - programs: { codex: [puppet] }
  - open-session: { session: chat-puppet-sessions-19, provider: codex, as: sessions-20 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001950d926 } } }
  - reply: { from: codex, result: {} }
  - hold: { by: runtime, before: { pipe-write: codex.stdin }, as: fault-3 }
  - prompt: { session: chat-puppet-sessions-19, text: hello, as: sessions-21 }
  - send: { json: { method: warning }, times: 17, from: codex }
