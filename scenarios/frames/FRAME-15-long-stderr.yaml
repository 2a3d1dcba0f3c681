# The frame limit was applied to stderr too, so a long stack trace ended the session.
format: 1
id: FRAME-15
summary: A 5 MiB line on stderr neither blocks nor fails the transport.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - send: { from: proxy, stream: stderr, text: { $repeat: x, size: 5MiB } }
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U } } } }
  - expect: { result: p, ok: { status: started, turn: U }, within: 5s }
  - session-status: { session: s }
    ok: { running: true }
