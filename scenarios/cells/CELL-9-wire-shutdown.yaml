# A server that outlives its input is an orphan.
format: 1
id: CELL-9
summary: A server shuts its session down, and exits when its input ends.
after: CELL-8
steps:
  - moment: shutdown
  - send:
      to: host
      json: { type: operation/request, id: 4, request: { method: session/shutdown, sessionId: session-1 } }
  - expect: { event: { frame: { stream: stdout, json: { id: 4 } } } }
  - close: host
  - expect: { event: { exit: {}, by: cell-host }, within: 5s }
  - expect: { process: host, is: { exit: { code: 0 } } }
  - expect:
      events: { frame: { stream: stdout, json: { type: { $not: cell/closed } } } }
      since: shutdown
      are:
        - json: { type: operation/response, id: 4, result: { value: { type: session/closed, sessionId: session-1 } } }
