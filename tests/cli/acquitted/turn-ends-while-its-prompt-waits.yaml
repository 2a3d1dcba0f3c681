# The provider ends a turn while the prompt for it has yet to be written.
format: 1
id: turn-ends-while-its-prompt-waits
seed: 0
best-effort: true
steps:
  - fault: { by: runtime, before: { pipe-write: proxy.stdin }, nth: 4, do: { delay: 1ms } }
  - programs: { proxy: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-13, as: sessions-14 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000024ea71be } } }
  - prompt: { session: chat-puppet-sessions-13, text: hello, as: sessions-15 }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-000024ea71be, turn: { id: sessions-16 } } }, from: proxy }
  - reply: { from: proxy, result: { turn: { id: sessions-16 } } }
