# The limit was applied to characters, so a line of multi-byte text could be several times too long.
format: 1
id: FRAME-7
summary: Three million two-byte characters are over the frame limit.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U }, note: { $repeat: é, times: 3000000 } } } }
  - expect: { result: p, error: { code: frame-too-large } }
  - expect: { event: { exit: {}, by: proxy } }
