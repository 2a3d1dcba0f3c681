# The provider ended a turn before it was sent the prompt for which it then named that turn.
format: 1
id: end-before-the-prompt
seed: 0
best-effort: true
steps:
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-21, provider: codex, as: sessions-22 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00003c442b67 } } }
  - reply: { from: codex, result: {} }
  - hold: { by: runtime, after: { rename: "*store/sessions*" }, as: fault-1 }
  - prompt: { session: chat-puppet-sessions-21, text: hello, as: sessions-37 }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-00003c442b67, turn: { id: sessions-38 } } }, from: codex }
  - release: fault-1
  - reply: { from: codex, result: { turn: { id: sessions-38 } } }
  - wait: 1ms
  - stop-session: { session: chat-puppet-sessions-21 }
