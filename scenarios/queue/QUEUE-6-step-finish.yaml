# A queued message waited for its whole timeout although the turn had reached a good place to stop.
format: 1
id: QUEUE-6
summary: The blocker's step finish begins the recovery.
given:
  settings: { queue: { interrupt_timeout: 500ms } }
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
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - expect: { event: { opencode.abort: { session: $thread } }, within: 10ms }
  - wait: 10ms
  - moment: settled
  - tell:
      to: opencode
      emit:
        - idle
        - { error: MessageAbortedError }
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, within: 20ms }
  - wait: 1s
  - expect:
      events: { opencode.prompt: {} }
      since: settled
      are:
        - session: ${thread}
          body: { $exact: { messageID: msg_B, parts: [{ type: text, text: Message B, id: prt_B_000000 }] } }
  - expect: { events: { opencode.abort: {} }, count: 1 }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 2 }
