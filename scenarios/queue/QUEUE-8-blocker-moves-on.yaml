# The blocker was fixed when the message was queued, so the steps of a later assistant message went unnoticed.
format: 1
id: QUEUE-8
summary: A newer assistant message becomes the blocker.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_A } }] }
  - never: { event: { opencode.abort: {} }, for: 100ms }
  - tell: { to: opencode, emit: [{ step-finish: msg_N }] }
  - expect: { event: { opencode.abort: { session: $thread } }, within: 1ms }
