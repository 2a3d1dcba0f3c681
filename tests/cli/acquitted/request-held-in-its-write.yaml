# The time for a reply ran while the request was held in its write, and so ran out sooner after that.
format: 1
id: request-held-in-its-write
seed: 0
best-effort: true
steps:
  - programs: { proxy: puppet }
  - open-session: { session: chat-puppet-sessions-21 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-0000000000ff } } }
  - hold: { by: runtime, before: file-sync, as: race }
  - prompt: { session: chat-puppet-sessions-21, text: hello, as: sessions-28 }
  - hold: { by: runtime, before: { pipe-write: proxy.stdin }, as: fault-2 }
  - release: race
  - send: { json: { method: turn/started, params: { turn: { id: sessions-26 }, threadId: 0199a213-81c0-7800-8aa1-0000000000ff } }, from: proxy }
  - reply: { from: proxy, result: {} }
