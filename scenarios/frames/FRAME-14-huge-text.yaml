# One huge piece of text from the server became one frame, which broke the transport.
format: 1
id: FRAME-14
summary: A 6 MiB text is forwarded in pieces that join to it.
vars:
  # Three bytes each, so no power of two falls between characters.
  text: { $repeat: "€", size: 6MiB }
given:
  scripts: { opencode: { otherwise: [{ say: $text }] } }
steps:
  - start: { program: proxy, as: p, args: [--dir, threads] }
  - send: { to: p, json: { id: 1, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 1, result: $any } } }, within: 10s }
  - send: { to: p, json: { id: 2, method: thread/start, params: {} } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread } } } } } }
      within: 10s
  - send: { to: p, json: { id: 3, method: turn/start, params: { threadId: $thread, input: [{ type: text, text: Say a lot }] } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 3, result: { turn: { id: { $save: turn } } } } } }
      within: 10s
  - expect: { event: { frame: { json: { method: turn/completed, params: { turn: { status: completed } } } } } }
  - expect:
      events: { frame: { json: { method: item/agentMessage/delta } } }
      joined: { /json/params/delta: $text }
  - expect: { events: { frame: { json: { method: item/agentMessage/delta } } }, count: { $gt: 1 } }
  - expect: { events: { frame: { stream: stdout }, by: proxy }, each: { size: { $lt: 4MiB } } }
  - send: { to: p, json: { id: 9, method: turn/interrupt, params: { threadId: $thread, turnId: $turn } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 9, error: { message: { $contains: no active turn } } } } } }
