# The provider ends a turn before it has been asked for it, so the interrupt still needs its answer.
format: 1
id: end-ahead-of-its-start
seed: 0
best-effort: true
steps:
  - programs: { proxy: puppet }
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U } } } }
  - prompt: { session: s, text: hello }
  - interrupt: { session: s }
