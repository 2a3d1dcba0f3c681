# An abort during a tool call reports idle before the aborted update. Settling wanted the other order, and
# waited out its timeout.
format: 1
id: QUEUE-5
summary: Settling takes its two events in either order.
given:
  settings: { queue: { interrupt_timeout: 20ms } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { parent: msg_A } }, { tool: msg_M }] }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - expect: { event: { opencode.abort: { session: $thread } }, at: 20ms, since: sent }
  - wait: 10ms
  - moment: settled
  - tell:
      to: opencode
      emit:
        - idle
        - { error: MessageAbortedError }
        - { assistant: { parent: msg_A, error: MessageAbortedError } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, within: 20ms }
  - wait: 1s
  - expect:
      events: { opencode.prompt: {} }
      since: settled
      are:
        - session: ${thread}
          body: { $exact: { messageID: msg_B, parts: [{ type: text, text: Message B, id: prt_B_000000 }] } }
  - expect: { events: { opencode.abort: {} }, count: 1 }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_A } } }, count: 1 }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 2 }
