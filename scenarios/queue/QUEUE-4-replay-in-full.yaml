# Recovery resumed the session with an empty prompt. The abort had emptied the queue, so the message was lost.
format: 1
id: QUEUE-4
summary: The replay holds the queued message itself.
given:
  settings: { queue: { interrupt_timeout: 20ms } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - expect: { event: { opencode.abort: { session: $thread } }, at: 20ms, since: sent }
  - wait: 10ms
  - moment: settled
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_N, parent: msg_A, error: MessageAbortedError } }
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
