# One failed call left the session marked as recovering, so that message and all later ones were stranded.
format: 1
id: QUEUE-18
summary: A failed abort or replay is tried three times, then reported.
vars:
  once:
    - expect: { event: { opencode.started: { message: msg_B } }, since: failed, at: 200ms }
    - expect: { events: [{ opencode.abort: { status: 500 } }, { opencode.prompt: { status: 500 } }], count: 1 }
    - expect: { events: { opencode.started: { message: msg_B } }, count: 1 }
    - never: { notice: { method: prompt/undelivered } }
  always:
    - expect: { event: { notice: { method: prompt/undelivered, params: { message: B } } }, since: failed, at: 400ms }
    - expect: { events: [{ opencode.abort: { status: 500 } }, { opencode.prompt: { status: 500 } }], count: 3 }
    - never: { opencode.started: { message: msg_B } }
sweep:
  call: [abort, prompt]
  case:
    - { name: once, times: 1, steps: $once }
    - { name: always, times: always, steps: $always }
given:
  scripts: { opencode: { otherwise: [stall] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - tell: { to: opencode, call: $call, do: { status: 500 }, times: $case.times }
  - expect: { event: { log: { message: a call to OpenCode failed } }, as: failed }
  - ${case.steps}
  # Whatever became of B, a later message that is stuck behind a running one is still recovered.
  - tell: { to: opencode, heal: true }
  - prompt: { session: s, message: C, text: Message C }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: C } } } } } }
  - prompt: { session: s, message: D, text: Message D }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_D } } } }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: D } } } } } }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_D } } }, count: 2 }
