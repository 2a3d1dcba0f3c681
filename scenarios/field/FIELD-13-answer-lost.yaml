# The server read a whole message and dropped the connection before it answered. The sender tried again, and
# the agent got the message twice.
format: 1
id: FIELD-13
summary: A message whose acknowledgement is lost is held and answered once.
sweep:
  # With a lag the proxy tries again before the run begins; without one it sees the start first.
  case: [{ name: started, lag: 0ms, calls: 1 }, { name: not-started, lag: 1s, calls: 2 }]
given:
  scripts: { opencode: { lag: $case.lag } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - tell: { to: opencode, call: prompt, do: lose-answer }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_A } } }, count: $case.calls }
  - expect: { events: { opencode.started: {} }, are: [{ message: msg_A, parts: 1 }] }
  - expect: { events: { notice: { method: turn/text } }, are: [{ params: { text: OK } }] }
