# OpenCode reports idle twice after an abort. The second one, arriving late, was taken for the end of the next
# recovery's abort.
format: 1
id: QUEUE-21
summary: An idle counts only after the session was busy again.
given:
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
  - prompt: { session: s, message: C, text: Message C }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: replayed }
  - tell: { to: opencode, emit: [idle] }
  - never: { event: { opencode.abort: {} }, since: replayed, for: 500ms }
  - never: { notice: { method: prompt/undelivered } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_N, parent: msg_B } }] }
  - expect: { event: { opencode.abort: { session: $thread } }, within: 50ms }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_N, parent: msg_B, error: MessageAbortedError } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } }, within: 1ms }
