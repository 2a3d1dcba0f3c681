# A message with the steer's text and no id came just ahead of it, and passes for its echo.
format: 1
id: echo-ahead-of-its-steer
seed: 0
best-effort: true
given:
  settings: { sessions: { frame_limit: 16384 } }
  sandboxes: {}
steps:
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-15, provider: codex, as: sessions-16 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00002e6ac9db } } }
  - reply: { from: codex, result: {} }
  - send: { json: { params: { message: { $repeat: "😀", times: 5120 } } }, from: codex }
  - prompt: { session: chat-puppet-sessions-15, text: sessions-19, as: sessions-20 }
  - send: { json: { method: item/started, params: { item: { type: userMessage, content: [{ text: sessions-19 }] }, threadId: 0199a213-81c0-7800-8aa1-00002e6ac9db } }, from: codex }
  - restore: { session: chat-puppet-sessions-15, as: sessions-21 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00002e6ac9db } } }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00002e6ac9db, status: { type: active } } } }
  - reply: { from: codex, result: { data: [{ id: sessions-22, status: inProgress }] } }
  - reply: { from: codex, result: {} }
