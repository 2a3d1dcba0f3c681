# The reply to a steer has the shape of a start's, and so names no turn of its own.
format: 1
id: steer-answered-like-a-start
seed: 0
best-effort: true
steps:
  - programs: { proxy: [puppet] }
  - open-session: { session: chat-puppet-sessions-20, as: sessions-21 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001d790b07 } } }
  - prompt: { session: chat-puppet-sessions-20, text: hello, as: sessions-23 }
  - reply: { from: proxy, result: { turn: { id: sessions-24 } } }
  - prompt: { session: chat-puppet-sessions-20, text: hello, as: sessions-26 }
  - reply: { from: proxy, result: { turn: { id: sessions-27 } } }
