# A change of status waits behind the reply to a steer, like any notification.
format: 1
id: idle-behind-a-steer
seed: 0
best-effort: true
steps:
  - open-session: { session: "chat/é.b" }
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-26, provider: codex, as: sessions-27 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000005c6e22e } } }
  - reply: { from: codex, result: {} }
  - prompt: { session: chat-puppet-sessions-26, text: hello, as: sessions-34 }
  - prompt: { session: chat-puppet-sessions-26, text: hello, as: sessions-35 }
  - reply: { from: codex, result: { turn: { id: sessions-36 } } }
  - send: { json: { method: thread/status/changed, params: { threadId: 0199a213-81c0-7800-8aa1-000005c6e22e } }, from: codex }
  - wait: 6s
  - kill: codex
