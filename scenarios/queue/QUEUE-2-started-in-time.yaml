# The timer of a message that had already started still fired, and aborted its answer.
format: 1
id: QUEUE-2
summary: A message that starts in time is left alone.
given:
  settings: { queue: { interrupt_timeout: 40ms } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B } }] }
  - never: { event: { opencode.abort: {} }, for: 70ms }
  - expect: { events: { opencode.prompt: {} }, count: 1 }
