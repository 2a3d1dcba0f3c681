# The setting for stories in which Codex says something odd in the middle of a turn.
format: 1
id: SESSION-12
summary: A Codex that the scenario plays opens the thread T and begins the turn U.
given:
  programs: { codex: puppet }
steps:
  - answer: { from: codex, request: { method: initialize }, result: {} }
  - answer: { from: codex, request: { method: thread/start }, result: { thread: { id: T } } }
  - answer: { from: codex, request: { method: thread/name/set }, result: {} }
  - answer: { from: codex, request: { method: turn/start }, result: { turn: { id: U } }, times: 1 }
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, message: A, text: Is the bridge safe? }
    ok: { turn: U }
  - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: U } } } }
