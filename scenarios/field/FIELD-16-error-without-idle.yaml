# OpenCode reported an error and no idle after it. The host waited for idle, so the session stayed busy and
# its queue never moved.
format: 1
id: FIELD-16
summary: An error that ends the run ends the turn and frees the queue; any other does not.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B, during_turn: wait }
    ok: { status: queued }
  # The run survives this one.
  - tell: { to: opencode, emit: [{ error: ContextOverflowError }, busy] }
  - never: { event: { notice: { method: turn/ended } }, for: 2s }
  - tell: { to: opencode, emit: [{ error: APIError }] }
  - expect:
      event: { notice: { method: turn/ended, params: { status: failed } } }
      within: 1s
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, within: 1s }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_N, parent: msg_B } }, idle] }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { opencode.abort: {} }, count: 0 }
