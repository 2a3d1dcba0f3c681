# Codex refuses an interrupt that comes between its reply to turn/start and its turn/started. That refusal was
# taken for "the turn is over", and the turn ran on after Stop.
format: 1
id: SESSION-9
summary: An interrupt that is refused before its turn has been announced is sent again.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - prompt: { session: s, text: hello }
  - interrupt: { as: stop, session: s }
  - reply: { from: proxy, request: { method: turn/interrupt }, error: { code: -32600, message: no active turn to interrupt } }
  - send: { from: proxy, json: { method: turn/started, params: { threadId: T, turn: { id: U } } } }
  - reply: { from: proxy, request: { method: turn/interrupt, params: { turnId: U } }, result: {} }
  - expect: { result: stop, ok: { status: sent } }
