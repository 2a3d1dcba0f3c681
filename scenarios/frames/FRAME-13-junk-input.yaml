# One bad line on stdin ended the proxy, and with it the session.
format: 1
id: FRAME-13
summary: The proxy skips junk and refuses an unknown method.
steps:
  - start: { program: proxy, as: p, args: [--dir, threads] }
  - send: { to: p, json: { id: 1, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 1, result: $any } } }, within: 10s }
  - send: { to: p, json: { id: 2, method: thread/start, params: {} } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread } } } } } }
      within: 10s
  - expect: { event: { frame: { json: { method: thread/started } } } }
  - moment: opened
  - send: { to: p, text: "" }
  - send: { to: p, text: This is not JSON. }
  - send: { to: p, json: { id: 3, method: thread/dance, params: {} } }
  - send: { to: p, json: { id: 4, method: thread/read, params: { threadId: $thread } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 4, result: $any } } }, within: 10s }
  - expect:
      events: { frame: { stream: stdout }, by: proxy }
      since: opened
      are:
        - json: { id: 3, error: { message: { $contains: thread/dance } } }
        - json: { id: 4, result: { thread: { id: $thread } } }
