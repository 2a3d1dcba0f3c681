# Only an open turn's end reported its steers, so one that was accepted for another turn was lost without a word.
format: 1
id: REG-sessions-11
summary: A steer is reported if Codex ends before it has announced the turn that accepted it.
steps:
  - programs: { codex: [puppet] }
  - open-session: { as: open, session: s, provider: codex }
  - reply: { from: codex, request: { method: initialize }, result: {} }
  - reply: { from: codex, request: { method: thread/start }, result: { thread: { id: t } } }
  - reply: { from: codex, request: { method: thread/name/set }, result: {} }
  - expect: { result: open, ok: {} }
  - send: { from: codex, json: { method: turn/started, params: { threadId: t, turn: { id: first } } } }
  - expect: { event: { notice: { method: turn/started } } }
  - prompt: { as: steer, session: s, text: hello, message: m }
  - reply: { from: codex, request: { method: turn/steer }, result: { turnId: second } }
  - expect: { result: steer, ok: { status: steered } }
  - kill: codex
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: m, maybe_delivered: true } } } }
