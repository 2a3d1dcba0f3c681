# The answer to the interrupted prompt is held, so the next prompt starts while that one seems open.
format: 1
id: interrupt-meant-for-the-prompt-before
seed: 0
best-effort: true
steps:
  - programs: { proxy: [puppet] }
  - open-session: { session: chat-puppet-sessions-20, as: sessions-21 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001d790b07 } } }
  - prompt: { session: chat-puppet-sessions-20, text: hello, as: sessions-23 }
  - interrupt: { session: chat-puppet-sessions-20 }
  - send: { json: { method: turn/completed, params: { threadId: 0199a213-81c0-7800-8aa1-00001d790b07, turn: { id: sessions-24 } } }, from: proxy }
  - freeze: runtime
  - reply: { from: proxy, result: { turn: { id: sessions-24 } } }
  - prompt: { session: chat-puppet-sessions-20, text: hello, as: sessions-26 }
  - hold: { by: runtime, before: { pipe-write: runtime.stdout }, as: race }
  - thaw: runtime
  - release: race
  - reply: { from: proxy, result: { turn: { id: sessions-27 } } }
