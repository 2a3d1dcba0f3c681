# The provider echoes a prompt in another turn before it has been sent.
format: 1
id: echo-ahead-of-its-prompt
seed: 0
best-effort: true
given:
  settings: { sessions: { frame_limit: 16384 } }
steps:
  - programs: { codex: [puppet] }
  - open-session: { session: chat-puppet-sessions-2, provider: codex, as: sessions-3 }
  - send: { json: { params: { message: { $repeat: "é", times: 8192 } } }, from: codex }
  - prompt: { session: chat-puppet-sessions-2, text: hello, message: sessions-7, as: sessions-10 }
  - send: { json: { method: turn/started, params: { turn: { id: sessions-8 }, threadId: 0199a213-81c0-7800-8aa1-0000105c8ea9 } }, from: codex }
  - send: { json: { method: item/started, params: { turnId: sessions-8, item: { type: userMessage, clientId: sessions-7 }, threadId: 0199a213-81c0-7800-8aa1-0000105c8ea9 } }, from: codex }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-0000105c8ea9, turn: { id: sessions-8 } } }, from: codex }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-0000105c8ea9 } } }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { turn: { id: sessions-13 } } }
