# The event stream dropped, and the server replays nothing. An idle or a permission request in the gap left
# the run busy for good.
format: 1
id: FIELD-19
summary: After a reconnect the proxy catches up on text, permissions and status.
sweep:
  how: [close, cut]
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - tell:
      to: opencode
      stream: ${how}
      emit: [{ text: { message: msg_M, text: First } }, { permission: per_1 }]
  - reply: { callback: provider/request, request: { params: { params: { itemId: per_1 } } }, result: { decision: accept } }
  - expect: { event: { opencode.permit: { request: per_1, reply: once } } }
  # This time the fetch is slow, and what it says is out of date by the time that it arrives.
  - tell: { to: opencode, call: history, do: hold-answer }
  - tell: { to: opencode, stream: $how }
  - expect: { event: { opencode.answer: { call: history, state: held } } }
  - tell: { to: opencode, emit: [{ text: { message: msg_M, text: Second } }, idle], release: true }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, within: 1s }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_N, parent: msg_B } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: B } } } } } }
  - tell: { to: opencode, stream: $how, emit: [{ text: { message: msg_N, text: Third } }, idle] }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, within: 1s }
  - expect:
      events: { notice: { method: turn/text } }
      are: [{ params: { text: First } }, { params: { text: Second } }, { params: { text: Third } }]
  - expect: { events: { notice: { method: turn/started } }, count: 2 }
