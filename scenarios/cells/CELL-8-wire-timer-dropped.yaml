# The end of a script ends its cell. A timer that it left behind must not hold the result back,
# and output that a response has carried must not come again.
format: 1
id: CELL-8
summary: A finished script gives the rest of its output without waiting for its timer.
after: CELL-7
steps:
  - moment: acknowledged
  - send:
      to: host
      json: { type: delegate/response, id: "${notification}", result: { status: ok, value: { type: notification/delivered } } }
  - send:
      to: host
      json:
        type: operation/request
        id: 3
        request: { method: session/wait, sessionId: session-1, request: { cell_id: "1", yield_time_ms: 60000 } }
  - expect: { event: { frame: { stream: stdout, json: { id: 3 } } }, within: 5s } # The timer must not delay it.
  - expect:
      events: { frame: { stream: stdout, json: { $not: { type: cell/closed, sessionId: session-1, cellId: "1" } } } }
      since: acknowledged
      are:
        - json:
            type: operation/response
            id: 3
            result:
              value:
                type: wait/completed
                outcome: { LiveCell: { Result: { cell_id: "1", content_items: [{ text: world }], error_text: null } } }
