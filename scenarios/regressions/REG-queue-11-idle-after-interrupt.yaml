# The interrupted turn reported no idle, so the next idle may be that one, late. MODEL-queue wanted the proxy
# to take it for the end of a later abort.
format: 1
id: REG-queue-11
summary: After an interrupt, an idle counts only once the session has been busy again.
given:
  settings: { queue: { interrupt_timeout: 1ms, aborted_update_timeout: 1ms } }
  scripts: { opencode: { otherwise: [stall], lag: 5ms, ending: [] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - interrupt: { session: s }
  - wait: 5ms
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.started: { message: msg_B } } }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 1 }
