# One log line on stdout ended the session.
format: 1
id: FRAME-21
summary: By default, a line that does not begin as a frame, or is other JSON, is logged and skipped.
after: SESSION-12
sweep:
  line: [Using cached credentials, "[info] ready", '{"level":"info"}']
steps:
  - send: { from: codex, text: $line }
  - expect: { event: { log: { message: skipped stdout noise } } }
  - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
