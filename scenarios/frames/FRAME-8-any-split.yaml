# What the runtime read depended on where the pipe happened to cut a character or a CRLF.
format: 1
id: FRAME-8
summary: Frames read the same wherever the pipe splits or joins them.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - fault: { by: runtime, before: { pipe-read: proxy.stdout }, do: { split: each } }
  - send:
      from: proxy
      raw: "{\"id\":${id},\"result\":{\"turn\":{\"id\":\"Ü\"}}}\r\n\
        {\"method\":\"item/agentMessage/delta\",\"params\":{\"threadId\":\"T\",\"delta\":\"é€\"}}\n\
        {\"method\":\"item/agentMessage/delta\",\"params\":{\"threadId\":\"T\",\"delta\":\"😀\"}}\r\n"
  - expect: { event: { notice: { params: { text: 😀 } } } }
  - expect: { result: p, ok: { turn: Ü } }
  - expect:
      events: { notice: {} }
      are:
        - { method: turn/started, params: { turn: Ü } }
        - { method: turn/text, params: { text: é€ } }
        - { method: turn/text, params: { text: 😀 } }
