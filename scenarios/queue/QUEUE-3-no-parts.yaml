# A message with no parts gets no answer of its own, so tracking it aborted a healthy turn.
format: 1
id: QUEUE-3
summary: A message with no parts is never recovered.
given:
  settings: { queue: { interrupt_timeout: 20ms } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: B, input: [] }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B, parts: [] } } } }
  - never: { event: { opencode.abort: {} }, for: 40ms }
  - expect: { events: { opencode.prompt: {} }, count: 1 }
