# One session's idle ended the settling of another.
format: 1
id: QUEUE-15
summary: Sessions recover independently.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: first } }
  - open-session: { session: t }
    ok: { thread: { $save: second } }
  - prompt: { session: s, message: B, text: Message B }
  - prompt: { session: t, message: C, text: Message C }
  - expect: { event: { opencode.abort: { session: $first } } }
  - expect: { event: { opencode.abort: { session: $second } }, as: aborted }
  - tell: { to: "opencode#1", emit: [idle, { assistant: { parent: msg_A, error: MessageAbortedError } }] }
  # The second proxy hears of it too.
  - tell:
      to: opencode#2
      emit:
        - { type: session.idle, session: $first }
        - { assistant: { parent: msg_A, error: MessageAbortedError }, session: $first }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, at: 0ms, since: aborted }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } }, at: 10s, since: aborted }
  - expect: { events: { opencode.abort: {} }, count: 2 }
