# A message and a step finish that came while one recovery was settling began a second one on top of it.
format: 1
id: QUEUE-11
summary: A session has one recovery at a time.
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
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - prompt: { session: s, message: C, text: Message C }
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - wait: 200ms
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
        - idle
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - wait: 200ms
  - expect: { events: { opencode.abort: {} }, count: 1 }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_N, parent: msg_B } }] }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_N, parent: msg_B, error: MessageAbortedError } }
        - idle
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_O, parent: msg_C } }, idle] }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { opencode.started: {} }, are: [{ message: msg_A }, { message: msg_B }, { message: msg_C }] }
