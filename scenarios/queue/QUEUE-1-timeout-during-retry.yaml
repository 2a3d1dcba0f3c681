# A message queued behind a rate-limited one was taken for started when the blocked message was updated, and
# so was never heard.
format: 1
id: QUEUE-1
summary: A message stuck behind a retry is recovered at its timeout.
given:
  settings: { queue: { interrupt_timeout: 20ms } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - tell: { to: opencode, emit: [{ retry: Rate limit reached }, { assistant: { parent: msg_A } }] }
  - expect: { event: { opencode.abort: { session: $thread } }, at: 20ms, since: sent }
  - expect: { events: { opencode.prompt: {} }, count: 1 }
  - wait: 10ms
  - expect: { events: { opencode.prompt: {} }, count: 1 }
  - moment: settled
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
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
