# An interrupt that crossed the end of its turn was never answered, or its refusal was taken for a failure.
format: 1
id: FIELD-14
summary: An interrupt that comes too late is harmless, whether the provider refuses it or never answers.
sweep:
  case:
    - name: refused
      steps:
        - reply: { from: proxy, request: { method: turn/interrupt }, error: { code: -32600, message: no active turn to interrupt } }
    - { name: never-answered, steps: [] }
given:
  programs: { proxy: puppet }
  settings: { sessions: { reply_timeout: 2s } }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - prompt: { session: s, text: hello }
  - interrupt: { as: stop, session: s }
  - expect: { event: { frame: { json: { method: turn/interrupt, params: { turnId: U } } } } }
  - ${case.steps}
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect: { result: stop, ok: {}, within: 1s }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, within: 1s }
  - interrupt: { session: s }
    ok: { status: idle }
  - never: { event: { notice: { method: session/closed } }, for: 2500ms }
