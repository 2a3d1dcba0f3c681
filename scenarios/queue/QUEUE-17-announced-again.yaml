# Each announcement of a user message restarted its timer, and the echo of a replay was tracked as a new
# message.
format: 1
id: QUEUE-17
summary: The provider's echoes change nothing.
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
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - wait: 2s
  - tell: { to: opencode, emit: [{ user: msg_B }] }
  - expect: { event: { opencode.abort: { session: $thread } }, at: 3s, since: sent }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
        - idle
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell:
      to: opencode
      emit:
        - { user: msg_B }
        - { type: message.updated, properties: { info: { id: msg_echo, role: user } } }
  - wait: 20s
  - expect: { events: { opencode.abort: {} }, count: 1 }
  - expect: { events: { opencode.prompt: {} }, count: 3 }
