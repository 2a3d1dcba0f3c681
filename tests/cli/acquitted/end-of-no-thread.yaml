# The end of the turn names no thread, so the interrupt still needs its answer.
format: 1
id: end-of-no-thread
seed: 0
best-effort: true
steps:
  - programs: { proxy: puppet }
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - prompt: { session: s, text: hello, as: variation-1 }
  - send: { from: proxy, json: { method: turn/completed, params: { turn: { id: U } } } }
  - interrupt: { session: s }
