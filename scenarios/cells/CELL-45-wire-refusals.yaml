# Another client than ours may send these. A refusal costs it that request, and no more.
format: 1
id: CELL-45
summary: A server refuses a session id that is too long or was used before, and cancels only a wait.
after: CELL-6
vars:
  hang: { tool_call_id: call-1, enabled_tools: [], source: 'text("kept"); await new Promise(() => {})', yield_time_ms: 200 }
steps:
  - send: { to: host, json: { type: operation/request, id: 2, request: { method: session/open, sessionId: { $repeat: x, size: 1024 } } } }
  - expect: { event: { frame: { json: { id: 2, result: { status: ok } } } } }
  - send: { to: host, json: { type: operation/request, id: 3, request: { method: session/open, sessionId: { $repeat: x, size: 1025 } } } }
  - expect: { event: { frame: { json: { id: 3, result: { status: error, message: { $contains: at most 1024 bytes } } } } } }
  - send: { to: host, json: { type: operation/request, id: 4, request: { method: session/open, sessionId: session-1 } } }
  - expect: { event: { frame: { json: { id: 4, result: { status: error, message: { $contains: already open } } } } } }

  # An execute is not cancelled, since its caller would never learn of the cell.
  - send: { to: host, json: { type: operation/request, id: 5, request: { method: session/execute, sessionId: session-1, request: $hang } } }
  - send: { to: host, json: { type: operation/cancel, id: 5 } }
  - expect:
      event: { frame: { json: { type: execute/initialResponse, id: 5 } } }
      is: { json: { result: { value: { Yielded: { code_mode_host_duration_ns: { $and: [{ $ge: 200000000 }, { $lt: 2000000000 }] } } } } } }
  - send:
      to: host
      json: { type: operation/request, id: 6, request: { method: session/wait, sessionId: session-1, request: { cell_id: "1", yield_time_ms: 60000 } } }
  - send: { to: host, json: { type: operation/cancel, id: 99 } }
  - never: { event: { frame: { stream: stdout, json: { id: 6 } } }, for: 100ms }
  - send: { to: host, json: { type: operation/cancel, id: 6 } }
  - expect: { event: { frame: { json: { id: 6, result: { status: error, message: { $contains: cancelled } } } } }, within: 1s }

  # Ids are text.
  - send: { to: host, json: { type: operation/request, id: 7, request: { method: session/terminate, sessionId: session-1, cellId: "01" } } }
  - expect: { event: { frame: { json: { id: 7, result: { value: { outcome: { MissingCell: $any } } } } } } }
  - send: { to: host, json: { type: operation/request, id: 8, request: { method: session/shutdown, sessionId: session-1 } } }
  - expect: { event: { frame: { json: { type: cell/closed, cellId: "1" } } } }
  - send: { to: host, json: { type: operation/request, id: 9, request: { method: session/open, sessionId: session-1 } } }
  - expect: { event: { frame: { json: { id: 9, result: { status: error, message: { $contains: was reused } } } } } }
