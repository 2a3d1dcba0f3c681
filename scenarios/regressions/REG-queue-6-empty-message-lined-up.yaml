# After a recovery the proxy lined up an empty message that was yet to be sent, so the message behind it
# waited for its own timeout.
format: 1
id: REG-queue-6
summary: An empty message does not take the next message's turn at recovery.
given:
  settings: { queue: { interrupt_timeout: 200ms } }
  scripts: { opencode: { turns: [[stall], [stall]], unwind: 1ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Message A }
  - prompt: { session: s, text: Message B }
  - wait: 200ms
  - prompt: { session: s, input: [] }
  - prompt: { session: s, message: C, text: Message C }
  - expect: { event: { opencode.started: { message: msg_C } } }
    within: 60ms
