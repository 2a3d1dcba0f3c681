# A client that has closed the server's input may never read again, and a script must not run on for it.
format: 1
id: CELL-47
summary: At the end of its input a server ends its scripts at once, and waits 1 s for its output to be read.
after: CELL-6
steps:
  - hold: { as: unread, by: host, before: { pipe-write: "*.stdout" } }
  - send:
      to: host
      json:
        type: operation/request
        id: 2
        request:
          method: session/execute
          sessionId: session-1
          request: { tool_call_id: call-1, enabled_tools: [], source: 'await new Promise(wake => setTimeout(wake, 500)); text("late")' }
  - reached: unread
  - moment: closed
  - close: host
  - expect: { event: { exit: { code: 0 }, by: host }, since: closed, at: 1s }
  - never: cell.emitted
