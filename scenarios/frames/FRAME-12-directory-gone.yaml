# A resume that could not find its thread went on with a new, empty one.
format: 1
id: FRAME-12
summary: A failed resume fails every later request, and makes no thread.
after: FRAME-1
steps:
  - remove: threads/*
  - start: { program: proxy, as: second, args: [--dir, threads] }
  - send: { to: second, json: { id: 3, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 3, result: $any } } }, within: 10s }
  # In one write, so that the read is there before the resume has failed.
  - send:
      to: second
      raw: |
        {"id": 4, "method": "thread/resume", "params": {"threadId": "${thread}"}}
        {"id": 5, "method": "thread/read", "params": {"threadId": "${thread}"}}
  - send: { to: second, json: { id: 6, method: thread/start, params: {} } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 4, error: { message: { $and: [{ $contains: $thread }, { $save: why }] } } } } }
      within: 10s
  - expect:
      event: { frame: { stream: stdout, json: { id: 5, error: { message: { $contains: $why } } } } }
      within: 10s
  - expect:
      event: { frame: { stream: stdout, json: { id: 6, error: { message: { $contains: $why } } } } }
      within: 10s
  - expect: { file: threads, entries: [] }
