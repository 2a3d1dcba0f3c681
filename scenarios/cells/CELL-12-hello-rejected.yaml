# A client that the server cannot serve must be told why, not left waiting or half served.
format: 1
id: CELL-12
summary: A bad first frame gets one rejection, and the server exits.
sweep:
  case:
    - name: not-hello
      frame: { type: operation/request, id: 1, request: { method: session/open, sessionId: s } }
      reason: { type: invalidHello }
    - name: no-shared-version
      frame: { type: connection/hello, supportedVersions: [7, 8], requiredCapabilities: [], optionalCapabilities: [] }
      reason: { type: noCompatibleVersion, supportedVersions: [1] }
    - name: unknown-capability
      frame: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [telepathy], optionalCapabilities: [] }
      reason: { type: missingRequiredCapability, capability: telepathy }
steps:
  - start: { program: cell-host, as: host }
  - send: { to: host, json: "${case.frame}" }
  - expect: { event: { frame: { stream: stdout } } }
  - expect: { event: { exit: {}, by: cell-host }, within: 5s }
  - expect:
      events: { frame: { stream: stdout } }
      are: [{ json: { type: connection/rejected, reason: "${case.reason}" } }]
