# The watchdog asked a provider about a turn before that had answered `initialize`.
format: 1
id: REG-sessions-12
summary: A provider is asked about its turns only once its thread is open.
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
  - stop-session: { session: s }
  - hold: { as: record, by: runtime, before: { rename: "*/sessions/*" }, nth: 2 }
  - open-session: { as: again, session: s, provider: codex }
  - reached: record
  - send: { from: codex, json: { method: turn/started, params: { threadId: $thread, turn: { id: early } } } }
  - expect: { event: { notice: { method: turn/started } } }
  - release: record
  - expect: { result: again, error: { code: timeout }, within: 1m }
  - never: { frame: { json: { method: thread/read } } }
