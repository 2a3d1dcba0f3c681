# A server that went on after any of these could answer one request with another's result.
format: 1
id: CELL-46
summary: A server exits with status 1 if its client breaks the protocol, and says how.
after: CELL-6
given:
  env: { SESSIM_CELL_FRAME_LIMIT: "2048" }
vars:
  execute:
    type: operation/request
    id: 3
    request:
      method: session/execute
      sessionId: session-1
      request: { tool_call_id: call-1, enabled_tools: [], source: "await new Promise(() => {})" }
sweep:
  case:
    - name: second-hello
      steps:
        - send: { to: host, json: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [], optionalCapabilities: [] } }
      says: second hello
    - name: id-reused
      steps: [{ send: { to: host, json: $execute, times: 2 } }]
      says: reused the id of open request 3
    - name: oversized
      steps: [{ send: { to: host, raw: { $hex: "01080000" } } }]
      says: 2049 bytes, over the limit of 2048
    - name: cut-off
      steps: [{ send: { to: host, raw: ab } }, { close: host }]
      says: middle of a frame
steps:
  - send: { to: host, json: { type: operation/request, id: 2, request: { method: session/open, sessionId: full }, note: $pad }, size: 2048 }
  - expect: { event: { frame: { json: { id: 2, result: { status: ok } } } } }
  - ${case.steps}
  - expect: { event: { exit: { code: 1 }, by: host }, within: 1s }
  - expect: { events: { pipe-write: { stream: stderr }, by: host }, joined: { /text: { $contains: $case.says } } }
