# The provider ended a turn that it had never begun, which says nothing of the turn that its reply named.
format: 1
id: end-of-a-turn-that-never-began
seed: 0
best-effort: true
steps:
  - programs: { proxy: puppet }
  - open-session: { session: chat-puppet-sessions-9, as: sessions-10 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-0000000000ff } } }
  - prompt: { session: chat-puppet-sessions-9, text: hello, message: sessions-15, as: sessions-18 }
  - reply: { from: proxy, result: { turn: { id: sessions-17 } } }
  - send: { json: { method: item/started, params: { turnId: sessions-16, item: { clientId: sessions-15 } } }, from: proxy }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-0000000000ff, turn: { id: sessions-16 } } }, from: proxy }
