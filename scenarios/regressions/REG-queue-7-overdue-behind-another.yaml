# D timed out while older messages were ahead of it. MODEL-queue then wanted its recovery in the past.
format: 1
id: REG-queue-7
summary: A message that is overdue when it becomes the oldest is recovered at once.
given:
  settings: { queue: { interrupt_timeout: 1ms } }
  scripts: { opencode: { turns: [[stall], [{ say: done }], [stall]], ending: [] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - prompt: { session: s, message: B, text: Message B }
  - wait: 1ms
  - prompt: { session: s, message: C, text: Message C }
  - prompt: { session: s, message: D, text: Message D }
  - expect: { event: { opencode.started: { message: msg_C } }, as: oldest }
  - expect: { event: { opencode.abort: {} }, since: oldest, at: 0ms }
