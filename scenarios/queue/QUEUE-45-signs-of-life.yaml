# The proxy passes on no tool calls, so the runtime has only `updatedAt` to tell a working turn from a dead one.
format: 1
id: QUEUE-45
summary: A thread shows when it was last heard of, and the server is asked about its run only on `refresh`.
after: FRAME-23
vars:
  asked: { tcp-write: { text: { $starts: GET /session/status } } }
steps:
  - wait: 1m
  - tell: { to: opencode, emit: [busy] }
  - expect: { event: { frame: { json: { method: turn/started } } } }
  - send: { to: p, json: { id: 3, method: thread/read, params: { threadId: $thread } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 3 } } }
      is: { json: { result: { thread: { status: { type: active }, updatedAt: { $and: [{ $gt: $created }, { $lt: 10000000000 }] } } } } }
  - never: { event: $asked, for: 2s }
  - send: { to: p, json: { id: 4, method: thread/read, params: { threadId: $thread, refresh: true } } }
  - expect: { event: $asked, at: 1s }
  - close: p
