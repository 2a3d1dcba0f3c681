# Two prompts go by one name, and only the second is left without a reply.
format: 1
id: two-prompts-of-one-name
seed: 0
best-effort: true
steps:
  - programs: { proxy: puppet }
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - prompt: { session: s, text: hello, as: variation-1 }
  - prompt: { session: s, text: hello, as: variation-1 }
