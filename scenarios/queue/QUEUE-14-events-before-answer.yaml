# Settling began to listen when the abort call returned, by which time both events had gone by.
format: 1
id: QUEUE-14
summary: Events ahead of the abort's answer count.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - tell: { to: opencode, call: abort, do: hold-answer }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
        - idle
  - wait: 200ms
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 1 }
  - tell: { to: opencode, release: true }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, within: 1ms }
