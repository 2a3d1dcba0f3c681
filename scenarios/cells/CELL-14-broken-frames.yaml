# After a broken frame the stream cannot be trusted again. Waiting for the body of an oversized
# one would hang the request, and buffering it would let a server exhaust the runtime's memory.
format: 1
id: CELL-14
summary: A broken frame fails the request and costs the server its life.
given:
  programs: { cell-host: puppet }
sweep:
  case:
    - name: oversized
      steps: [{ send: { from: cell-host, raw: { $hex: "01000004" } } }]
      says: 67108865 bytes
    - name: not-json
      steps: [{ send: { from: cell-host, text: "{oops" } }]
      says: malformed
    - name: cut-off
      steps:
        - send: { from: cell-host, raw: { $hex: "400000007b" } }
        - tell: { to: cell-host, exit: 0 }
      says: middle of a frame
steps:
  - cell-execute: { as: x, session: s, source: 'text("first")' }
  - expect: { event: { frame: { json: { type: connection/hello } } } }
  - send: { from: cell-host, json: { type: connection/ready, selectedVersion: 1, capabilities: [] } }
  - expect: { event: { frame: { json: { id: 1, request: { method: session/open } } } } }
  - send:
      from: cell-host
      json: { type: operation/response, id: 1, result: { status: ok, value: { type: session/ready, sessionId: session-1 } } }
  - expect: { event: { frame: { json: { request: { method: session/execute } } } } }
  - ${case.steps}
  - expect: { result: x, error: { code: cell-host-failed, message: { $contains: "${case.says}" } }, within: 1s }
  - expect: { process: cell-host, is: { alive: false } }
  - programs: { cell-host: cell-host }
  - cell-execute: { session: s, source: 'text("second")' }
    ok: { cell: "1", state: result, output: [second] }
