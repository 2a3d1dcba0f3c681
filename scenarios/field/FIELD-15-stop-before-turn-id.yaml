# Stop did nothing while the reply to turn/start was late, since the turn had no id yet.
format: 1
id: FIELD-15
summary: An interrupt is answered at once, and sent as soon as the late reply names the turn.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - interrupt: { session: s }
    ok: { status: pending }
    within: 1ms
  - never: { event: { frame: { json: { method: turn/interrupt } } }, for: 1s }
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U } } } }
  - expect: { event: { frame: { json: { method: turn/interrupt, params: { threadId: T, turnId: U } } } }, within: 10ms }
  - reply: { from: proxy, request: { method: turn/interrupt }, result: {} }
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: interrupted } } } }
  - expect: { event: { notice: { method: turn/ended, params: { turn: U, status: interrupted } } } }
