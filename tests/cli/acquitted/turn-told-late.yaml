# The wait for a promised turn runs from the provider's reply, however late the caller hears of it.
format: 1
id: turn-told-late
seed: 0
best-effort: true
steps:
  - programs: { codex: puppet }
  - answer: { from: codex, request: { method: initialize }, result: {} }
  - answer: { from: codex, request: { method: thread/start }, result: { thread: { id: T } } }
  - answer: { from: codex, request: { method: thread/name/set }, result: {} }
  - open-session: { session: s, provider: codex }
  - answer: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: idle } } } }
  - answer: { from: codex, request: { method: thread/turns/list }, result: {} }
  - fault: { by: runtime, before: pipe-write, nth: 2, do: { delay: 1ms } }
  - prompt: { as: p, session: s, text: "And the tunnel?" }
  - reply: { from: codex, result: { turn: { id: promised } } }
  - send: { from: codex, json: { method: thread/status/changed, params: { threadId: T } } }
  - wait: 1ms
