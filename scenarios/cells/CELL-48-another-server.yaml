# Ours is not the only server. Another may name its cells otherwise, and leave some of the tidying to the runtime.
format: 1
id: CELL-48
summary: The runtime makes up for a careless server, and kills one that contradicts itself.
given:
  programs: { cell-host: puppet }
vars:
  ready: { type: connection/ready, selectedVersion: 1, capabilities: [] }
  notify: { type: notification/send, callId: "", cellId: a, text: of a }
  # A server comes up, and its first cell yields under the name `a`.
  begin:
    - expect: { event: { frame: { json: { type: connection/hello } } } }
    - send: { from: cell-host, json: { type: connection/ready, selectedVersion: 1, capabilities: [] } }
    - expect: { event: { frame: { json: { id: 1, request: { method: session/open } } } } }
    - send: { from: cell-host, json: { type: operation/response, id: 1, result: { status: ok, value: { type: session/ready, sessionId: session-1 } } } }
    - expect: { event: { frame: { json: { id: 2, request: { method: session/execute } } } } }
    - send: { from: cell-host, json: { type: operation/response, id: 2, result: { status: ok, value: { type: execution/started, cellId: a } } } }
    - send:
        from: cell-host
        json: { type: execute/initialResponse, id: 2, result: { status: ok, value: { Yielded: { cell_id: a, content_items: [{ type: input_image }] } } } }
  second:
    - cell-execute: { as: y, session: s, source: "2" }
    - expect: { event: { frame: { json: { id: 3, request: { method: session/execute } } } } }
sweep:
  case:
    - name: replaced
      steps:
        - kill: cell-host
        - expect: { event: { mark: { name: cell-host-died-with-live-cell } } }
        - expect: { event: { log: { message: cell host lost, fields: { reason: the cell host ended with signal KILL } } } }
        - cell-execute: { as: y, session: s, source: "2" }
        - $begin
        - expect: { result: y, ok: { cell: a+1 } }
        - cell-wait: { session: s, cell: a }
          ok: { live: false }
        - cell-terminate: { as: z, session: s, cell: a+1 }
        - expect: { event: { frame: { json: { id: 3, request: { method: session/terminate, cellId: a } } } } }
        - send:
            from: cell-host
            json:
              type: operation/response
              id: 3
              result: { status: ok, value: { type: wait/completed, outcome: { LiveCell: { Terminated: { cell_id: a, content_items: [] } } } } }
        - expect: { result: z, ok: { cell: a+1, state: terminated } }
    - name: leaves-callbacks-open
      steps:
        - $second
        - send: { from: cell-host, json: { type: operation/response, id: 3, result: { status: ok, value: { type: execution/started, cellId: b } } } }
        - send: { from: cell-host, json: { type: execute/initialResponse, id: 3, result: { status: ok, value: { Yielded: { cell_id: b, content_items: [] } } } } }
        - send: { from: cell-host, json: { type: delegate/request, id: 1, sessionId: session-1, request: $notify } }
        - expect: { event: { callback: { id: { $save: of_a }, params: { cell: a } } } }
        - send: { from: cell-host, json: { type: delegate/request, id: 2, sessionId: session-1, request: { type: notification/send, callId: "", cellId: b, text: of b } } }
        - send: { from: cell-host, json: { type: cell/closed, sessionId: session-1, cellId: a } }
        - expect: { event: { notice: { method: cell/closed } } }
        - expect: { events: { notice: { method: callback/cancelled } }, are: [{ params: { id: $of_a } }] }
        - send: { from: cell-host, json: { type: delegate/request, id: 3, sessionId: session-1, request: $notify } }
        - expect: { event: { frame: { json: { type: delegate/response, id: 3, result: { status: error, message: that cell is not live } } } } }
        - expect: { events: { callback: {} }, count: 2 }
    - name: leaves-cells-unclosed
      steps:
        - cell-shutdown: { as: y, session: s }
        - expect: { event: { frame: { json: { id: 3, request: { method: session/shutdown } } } } }
        - send: { from: cell-host, json: { type: operation/response, id: 3, result: { status: ok, value: { type: session/closed, sessionId: session-1 } } } }
        - expect: { order: [{ notice: { method: cell/closed, params: { cell: a } } }, { reply: { id: y, result: {} } }] }
        - expect: { events: { log: { level: warn } }, are: [{ message: the cell host left cells unclosed at shutdown }] }
    - name: greets-again
      steps:
        - $second
        - send: { from: cell-host, json: $ready }
        - expect: { result: y, error: { message: the cell host sent a second hello }, within: 1s }
        - expect: { process: cell-host, is: { alive: false } }
    - name: starts-a-cell-twice
      steps:
        - $second
        - send: { from: cell-host, json: { type: operation/response, id: 3, result: { status: ok, value: { type: execution/started, cellId: a } } } }
        - expect: { result: y, error: { message: the cell host started cell a twice }, within: 1s }
        - expect: { process: cell-host, is: { alive: false } }
    - name: responds-unstarted
      steps:
        - $second
        - send: { from: cell-host, json: { type: execute/initialResponse, id: 3, result: { status: error, message: no } } }
        - expect: { result: y, error: { message: { $contains: has started no cell } }, within: 1s }
        - expect: { process: cell-host, is: { alive: false } }
    - name: calls-back-twice
      steps:
        - $second
        - send: { from: cell-host, json: { type: delegate/request, id: 1, sessionId: session-1, request: $notify }, times: 2 }
        - expect: { result: y, error: { message: the cell host sent callback 1 twice }, within: 1s }
        - expect: { process: cell-host, is: { alive: false } }
steps:
  - cell-execute: { as: x, session: s, source: "1" }
  - $begin
  - expect: { result: x, ok: { cell: a, state: yielded, output: [{ type: input_image }] } }
  - ${case.steps}
