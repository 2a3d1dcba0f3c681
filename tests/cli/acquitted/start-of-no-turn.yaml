# The provider announced a turn with no id, which no caller can be told of.
format: 1
id: start-of-no-turn
seed: 0
best-effort: true
steps:
  - programs: { proxy: [puppet] }
  - open-session: { session: chat-puppet-sessions-6, as: sessions-7 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000005bebb9f } } }
  - send: { json: { method: turn/started, params: { threadId: 0199a213-81c0-7800-8aa1-000005bebb9f } }, from: proxy }
