# A refusal may mean "not yet" or "no longer", and the user waits to hear which.
format: 1
id: SESSION-25
summary: A refused interrupt is answered as soon as its turn's fate is known, and is not sent again in vain.
after: SESSION-12
vars:
  refusal: { from: codex, request: { method: turn/interrupt }, error: { code: -32600, message: no active turn } }
  promised:
    - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U } } } }
    - expect: { event: { notice: { method: turn/ended } } }
    - interrupt: { session: s }
      ok: { status: idle }
    - prompt: { as: p, session: s, text: And the tunnel? }
    - reply: { from: codex, request: { method: turn/start }, result: { turn: { id: V } } }
    - expect: { result: p, ok: { turn: V } }
sweep:
  case:
    - { name: announced, before: [{ wait: 100ms }], then: [], at: 0s, sent: 1, status: idle }
    - { name: never-announced, before: $promised, then: [], at: 30s, sent: 1, status: idle }
    - name: ends-unannounced
      before: $promised
      then: [{ wait: 1s }, { send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: V } } } } }]
      at: 1s
      sent: 1
      status: idle
    - name: announced-late
      before: $promised
      then:
        - wait: 1s
        - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: V } } } }
        - reply: { from: codex, request: { method: turn/interrupt }, result: {} }
      at: 1s
      sent: 2
      status: sent
steps:
  - answer: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: active } } } }
  - ${case.before}
  - interrupt: { as: x, session: s }
  - reply: $refusal
  - ${case.then}
  - expect: { result: x, ok: { status: $case.status }, at: $case.at }
  - expect: { events: { frame: { json: { method: turn/interrupt } } }, count: $case.sent }
  - stop-session: { session: s }
