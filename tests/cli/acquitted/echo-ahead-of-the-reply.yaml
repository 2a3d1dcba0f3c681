# Another turn takes the prompt up and ends, all before the reply that names a turn for it.
format: 1
id: echo-ahead-of-the-reply
seed: 0
best-effort: true
steps:
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-27, provider: codex, as: sessions-28 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001234c7bb } } }
  - reply: { from: codex, result: {} }
  - prompt: { session: chat-puppet-sessions-27, text: hello, message: sessions-34, as: sessions-37 }
  - send: { json: { method: turn/started, params: { turn: { id: sessions-35 }, threadId: 0199a213-81c0-7800-8aa1-00001234c7bb } }, from: codex }
  - send: { json: { method: item/started, params: { turnId: sessions-35, item: { type: userMessage, clientId: sessions-34 }, threadId: 0199a213-81c0-7800-8aa1-00001234c7bb } }, from: codex }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-00001234c7bb, turn: { id: sessions-35 } } }, from: codex }
  - prompt: { session: chat-puppet-sessions-27, text: hello, as: sessions-38 }
  - reply: { from: codex, result: { turn: { id: sessions-39 } } }
