# A restore took the session for idle and started a second turn on top of the one still running.
format: 1
id: FRAME-5
summary: A prompt after a restore waits for the turn that was found in progress.
sweep:
  case:
    - { name: waits, during_turn: wait, steers: 0 }
    - { name: steer-refused, during_turn: steer, steers: 1 }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: thread/resume }, result: { thread: { id: T } } }
  - answer:
      from: proxy
      request: { method: thread/read }
      result: { thread: { id: T, turns: [ { id: U, status: inProgress } ] } }
  - answer: { from: proxy, request: { method: turn/steer }, error: { code: -32600, message: not steerable } }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: V } } }
  - restore: { session: s }
    ok: { thread: T }
  - prompt: { session: s, text: next, during_turn: "${case.during_turn}" }
    ok: { status: queued }
  - never: { event: { frame: { json: { method: turn/start } } }, for: 1s }
  - expect: { events: { frame: { json: { method: turn/steer } } }, count: "${case.steers}" }
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect: { event: { notice: { method: prompt/sent, params: { message: m1, turn: V } } }, within: 1s }
  - expect:
      events: { frame: { json: { method: turn/start } } }
      are: [ { json: { params: { threadId: T, input: [ { text: next } ] } } } ]
