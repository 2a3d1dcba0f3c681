# The provider took up the message by itself just as the abort went out, and the replay made it run twice.
format: 1
id: QUEUE-12
summary: A message that starts during settling is not replayed.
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
  - expect: { event: { opencode.abort: { session: $thread } }, as: aborted }
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }
        - { assistant: { id: msg_N, parent: msg_B } }
        - idle
  - never: { event: { opencode.prompt: {} }, since: aborted, for: 500ms }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { opencode.started: {} }, are: [{ message: msg_A }, { message: msg_B }] }
