# A caller that gets the order wrong must be told how, and must be able to go on.
format: 1
id: FRAME-22
summary: The proxy says why a request is out of place, and answers only under an id that a reply can carry.
vars:
  longest: { $repeat: i, size: 4KiB }
steps:
  - start: { program: proxy, as: p }
  - send: { to: p, json: { id: 1, method: thread/start, params: {} } }
  - send: { to: p, json: { id: 2, method: initialize } }
  - send: { to: p, json: { id: 3, method: initialize } }
  - send: { to: p, json: { id: 4, method: thread/read, params: {} } }
  - send: { to: p, json: { id: 5, method: thread/dance } }
  - send: { to: p, json: { id: 6, method: thread/start, params: {} } }
  - send: { to: p, json: { id: 7, method: thread/resume, params: {} } }
  - send: { to: p, json: { id: 8, method: thread/dance } }
  - send: { to: p, json: { id: 9, method: thread/read, params: { threadId: ses_other } } }
  - send: { to: p, text: " \t" }
  - send: { to: p, json: { id: $longest, method: thread/dance } }
  - expect: { event: { frame: { stream: stdout, json: { id: $longest } } } }
  - expect:
      events: { frame: { stream: stdout, json: { id: $any } }, by: proxy }
      are:
        - json: { id: 1, error: { code: -32600, message: Not initialized } }
        - json: { id: 2, result: { userAgent: { $starts: sessim-proxy/ }, codexHome: { $ends: /runtime/opencode } } }
        - json: { id: 3, error: { message: Already initialized } }
        - json: { id: 4, error: { message: no thread is open } }
        - json: { id: 5, error: { message: unknown method `thread/dance` } }
        - json: { id: 6, result: { thread: { status: { type: idle }, createdAt: { $and: [{ $gt: 1000000000 }, { $lt: 10000000000 }] } } } }
        - json: { id: 7, error: { message: this proxy already has a thread } }
        - json: { id: 8, error: { message: unknown method `thread/dance` } }
        - json: { id: 9, error: { message: "thread not found: ses_other" } }
        - json: { id: $longest }
  - never: { log: { level: warn }, by: proxy }
  - moment: answered
  - send: { to: p, json: { id: [10], method: thread/dance } }
  - send: { to: p, json: { id: "${longest}i", method: thread/dance } }
  - send: { to: p, text: This is not JSON. }
  - expect: { event: { log: { message: skipped a line that is not JSON } } }
  - never: { event: { frame: { stream: stdout }, by: proxy }, since: answered, for: 100ms }
