# A turn that a look does not find is not ended while notifications wait behind a steer.
format: 1
id: look-behind-a-steer
seed: 0
best-effort: true
steps:
  - programs: { codex: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-2, provider: codex, as: sessions-3 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001f66fb07 } } }
  - reply: { from: codex, result: {} }
  - freeze: runtime
  - prompt: { session: chat-puppet-sessions-2, text: hello, as: sessions-9 }
  - send: { json: { method: turn/started, params: { turn: { id: sessions-10 }, threadId: 0199a213-81c0-7800-8aa1-00001f66fb07 } }, from: codex }
  - send: { json: { method: thread/status/changed, params: { threadId: 0199a213-81c0-7800-8aa1-00001f66fb07 } }, from: codex }
  - thaw: runtime
  - reply: { from: codex, request: { method: thread/read }, result: { thread: { id: 0199a213-81c0-7800-8aa1-00001f66fb07, status: { type: idle } } } }
  - reply: { from: codex, request: { method: thread/turns/list }, result: {} }
