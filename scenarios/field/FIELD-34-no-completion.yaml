# `turn/completed` never came, so the session stayed busy and its queue never moved.
format: 1
id: FIELD-34
summary: A turn ends as the provider lists it, and idle alone does not end it.
after: SESSION-12
sweep:
  sign:
    - { name: idle, status: idle, wait: 10s }
    - { name: none, status: active, wait: 6m }
steps:
  - prompt: { session: s, message: B, text: And the tunnel?, during_turn: wait }
  - answer: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: idle } } } }
  - answer: { from: codex, request: { method: thread/turns/list }, result: { data: [{ id: U, status: inProgress }] }, times: 1 }
  - send: { from: codex, json: { method: thread/status/changed, params: { threadId: T, status: { type: $sign.status } } } }
  - expect: { event: { frame: { json: { method: thread/turns/list } } }, within: $sign.wait }
  - never: { event: { notice: { method: turn/ended } }, for: 1m }
  - answer: { from: codex, request: { method: thread/turns/list }, result: { data: [{ id: U, status: interrupted }] } }
  - answer: { from: codex, request: { method: turn/start }, result: { turn: { id: V } } }
  - expect: { event: { notice: { method: turn/ended, params: { turn: U, status: interrupted } } }, within: 5m }
  - expect: { event: { notice: { method: prompt/sent, params: { message: B } } } }
