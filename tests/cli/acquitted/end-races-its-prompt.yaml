# The provider ends a turn just before the request for it arrives.
format: 1
id: end-races-its-prompt
seed: 3
best-effort: true
given:
  scripts: {}
steps:
  - programs: { proxy: [puppet] }
  - open-session: { session: chat-puppet-sessions-20, as: sessions-21 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000006479cde } } }
  - prompt: { session: chat-puppet-sessions-20, text: hello, as: sessions-22 }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-000006479cde, turn: { id: sessions-23 } } }, from: proxy }
  - reply: { from: proxy, result: { turn: { id: sessions-23 } } }
