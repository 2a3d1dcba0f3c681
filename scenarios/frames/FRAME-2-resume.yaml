# A resume quietly began a new thread, and the conversation was gone.
format: 1
id: FRAME-2
summary: A second proxy resumes the same thread.
after: FRAME-1
steps:
  - start: { program: proxy, as: second, args: [--dir, threads] }
  - send: { to: second, json: { id: 3, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 3, result: $any } } }, within: 10s }
  - send: { to: second, json: { id: 4, method: thread/resume, params: { threadId: $thread } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 4, result: { thread: { id: $thread } } } } }
      within: 10s
  - expect: { file: threads, entries: { $len: 1 } }
