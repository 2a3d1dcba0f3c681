# Codex lists its turns only when it is asked for them apart, and the proxy knows no such request.
format: 1
id: SESSION-23
summary: A restore asks for the latest turn only of a Codex that is active and has shown none.
vars:
  running: [{ id: old, status: completed }, { id: U, status: inProgress }]
sweep:
  case:
    - { name: codex-active, provider: codex, program: codex, status: active, turns: [], lists: 1, turn: V }
    - { name: codex-shows-it, provider: codex, program: codex, status: active, turns: $running, lists: 0, turn: U }
    - { name: codex-idle, provider: codex, program: codex, status: idle, turns: [], lists: 0, turn: null }
    - { name: proxy-active, provider: opencode, program: proxy, status: active, turns: [], lists: 0, turn: null }
given:
  programs: { codex: puppet, proxy: puppet }
steps:
  - answer: { from: $case.program, request: { method: initialize }, result: {} }
  - answer: { from: $case.program, request: { method: thread/name/set }, result: {} }
  - answer: { from: $case.program, request: { method: thread/start }, result: { thread: { id: T } } }
  - answer: { from: $case.program, request: { method: thread/start }, result: { thread: { id: "" } }, times: 1 }
  - answer: { from: $case.program, request: { method: thread/resume }, result: { thread: { id: T } } }
  - answer: { from: $case.program, request: { method: thread/read }, result: { thread: { id: T, status: { type: $case.status }, turns: $case.turns } } }
  - answer: { from: $case.program, request: { method: thread/turns/list }, result: { data: [{ id: V, status: inProgress }] } }
  - open-session: { session: s, provider: $case.provider }
    error: bad-reply
  # Options that have never had a thread are kept all the same.
  - open-session: { session: s }
  - restore: { session: s }
    ok: { thread: T, active_turn: $case.turn }
  - expect: { events: { frame: { json: { method: thread/turns/list } } }, count: $case.lists }
  - stop-session: { session: s }
