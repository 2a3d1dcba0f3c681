# Codex put a prompt into a turn that it had just begun by itself, but its reply named a new one.
# The host waited for that one for good.
format: 1
id: FIELD-35
summary: A turn that was only promised ends with the turn that took its prompt, or else when the thread is idle.
after: SESSION-12
sweep:
  echo:
    - { name: echoed, id: B, status: completed, within: 1s }
    - { name: silent, id: another, status: failed, within: 1m }
steps:
  - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect: { event: { notice: { method: turn/ended } } }
  - answer: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: idle } } } }
  - answer: { from: codex, request: { method: thread/turns/list }, result: { data: [{ id: V, status: completed }] } }
  - prompt: { as: p, session: s, message: B, text: And the tunnel? }
  - expect: { event: { frame: { json: { params: { clientUserMessageId: B } } } } }
  - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: V } } } }
  - reply: { from: codex, request: { method: turn/start }, result: { turn: { id: promised } } }
  - expect: { result: p, ok: { turn: promised } }
  - send: { from: codex, json: { method: item/started, params: { threadId: T, turnId: V, item: { type: userMessage, clientId: $echo.id } } } }
  - send: { from: codex, json: { method: thread/status/changed, params: { threadId: T, status: { type: idle } } } }
  - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: V, status: completed } } } }
  - expect: { event: { notice: { method: turn/ended, params: { turn: promised, status: $echo.status } } }, within: $echo.within }
  - session-status: { session: s }
    ok: { active_turn: null }
