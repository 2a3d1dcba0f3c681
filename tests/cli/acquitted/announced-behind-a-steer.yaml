# The turn's announcement is held back behind a steer, so the interrupt cannot be sent again yet.
format: 1
id: announced-behind-a-steer
seed: 0
best-effort: true
steps:
  - programs: { proxy: [puppet, "{\"ignore-eof\":true,\"ignore-term\":true}"] }
  - open-session: { session: chat-puppet-sessions-4, as: sessions-5 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-00003f03672a } } }
  - prompt: { session: chat-puppet-sessions-4, text: hello, as: sessions-6 }
  - prompt: { session: chat-puppet-sessions-4, text: hello, as: sessions-11 }
  - reply: { from: proxy, result: { turn: { id: sessions-13 } } }
  - interrupt: { session: chat-puppet-sessions-4, as: sessions-14 }
  - reply: { from: proxy, request: { method: turn/interrupt }, error: {} }
  - send: { json: { method: turn/started, params: { turn: { id: sessions-13 }, threadId: 0199a213-81c0-7800-8aa1-00003f03672a } }, from: proxy }
  - reply: { from: proxy, request: { method: turn/interrupt }, result: {} }
  - kill: proxy
  - wait: 1ms
  - wait: 1ms
