# Notifications pile up while the prompt waits to be written, so it is never seen on the wire.
format: 1
id: flood-before-the-prompt-is-written
seed: 102205
best-effort: true
steps:
  - settings: { sessions: { held_frames: 1 } }
  - programs: { codex: [puppet] }
  - open-session: { session: chat-puppet-sessions-19, provider: codex, as: sessions-20 }
  - fault: { by: runtime, after: file-sync, nth: 7, do: { delay: 1ms } }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001950d926 } } }
  - reply: { from: codex, result: {} }
  - hold: { by: runtime, before: { pipe-write: codex.stdin }, as: fault-3 }
  - fault: { by: runtime, before: process-env, do: { kill: runtime } }
  - prompt: { session: chat-puppet-sessions-19, text: hello, as: sessions-21 }
  - send: { json: { method: warning }, times: 2, from: codex }
