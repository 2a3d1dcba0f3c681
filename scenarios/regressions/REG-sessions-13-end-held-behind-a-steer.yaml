# The turn's end waited behind the reply to a steer, and the watchdog ended the turn as one that Codex did not know.
format: 1
id: REG-sessions-13
summary: A turn is not given up while its provider's notifications are held back.
vars: { thread: 0199a213-81c0-7800-8aa1-00000000000a }
given:
  settings: { sessions: { turn_check: 1s } }
steps:
  - programs: { codex: [puppet] }
  - open-session: { as: open, session: s, provider: codex }
  - reply: { from: codex, request: { method: initialize }, result: {} }
  - reply: { from: codex, request: { method: thread/start }, result: { thread: { id: $thread } } }
  - reply: { from: codex, request: { method: thread/name/set }, result: {} }
  - expect: { result: open, ok: {} }
  - send: { from: codex, json: { method: turn/started, params: { threadId: $thread, turn: { id: t } } } }
  - expect: { event: { notice: { method: turn/started } } }
  - prompt: { as: steer, session: s, text: hello }
  - settle
  - send: { from: codex, json: { method: turn/completed, params: { threadId: $thread, turn: { id: t, status: completed } } } }
  - reply: { from: codex, request: { method: thread/read }, result: { thread: { id: $thread, status: { type: idle } } } }
  - reply: { from: codex, request: { method: thread/turns/list }, result: {} }
  - wait: 2s
  - reply: { from: codex, request: { method: turn/steer }, result: { turnId: t } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
