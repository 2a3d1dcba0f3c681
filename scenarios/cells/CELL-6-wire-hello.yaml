# The server's half of the handshake, with the scenario as its client.
format: 1
id: CELL-6
summary: A server selects version 1 and opens a session.
steps:
  - start: { program: cell-host, as: host }
  - send:
      to: host
      json: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [], optionalCapabilities: [] }
  - expect:
      event: { frame: { stream: stdout, json: { $exact: { type: connection/ready, selectedVersion: 1, capabilities: [] } } } }
  - send:
      to: host
      json: { type: operation/request, id: 1, request: { method: session/open, sessionId: session-1 } }
  - expect:
      event:
        frame:
          json: { type: operation/response, id: 1, result: { status: ok, value: { type: session/ready, sessionId: session-1 } } }
  - expect: { events: { frame: { stream: stdout } }, count: 2 }
