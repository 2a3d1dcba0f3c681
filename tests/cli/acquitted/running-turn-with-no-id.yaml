# A restore finds a turn in progress that has no id, so there is nothing to tell.
format: 1
id: running-turn-with-no-id
seed: 0
best-effort: true
steps:
  - programs: { proxy: [puppet] }
  - open-session: { session: chat-puppet-sessions-7, as: sessions-8 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000016338bce } } }
  - restore: { session: chat-puppet-sessions-7, as: sessions-9 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000016338bce } } }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-000016338bce, turns: [{ status: inProgress }] } } }
