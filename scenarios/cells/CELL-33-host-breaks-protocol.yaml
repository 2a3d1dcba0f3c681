# Frames that parse can still make no sense. Guessing which request they meant could give one
# session another's output.
format: 1
id: CELL-33
summary: A server that breaks the protocol is killed, and the error says how.
given:
  programs: { cell-host: puppet }
  scripts: { cell-host: { ignore-eof: true } }
vars:
  ready: { send: { from: cell-host, json: { type: connection/ready, selectedVersion: 1, capabilities: [] } } }
  asked: { expect: { event: { frame: { json: { id: 1, request: { method: session/open } } } } } }
sweep:
  case:
    - name: rejects
      before: []
      frame: { type: connection/rejected, reason: { type: noCompatibleVersion, supportedVersions: [2] } }
      says: noCompatibleVersion
    - name: other-version
      before: []
      frame: { type: connection/ready, selectedVersion: 2, capabilities: [] }
      says: version 2
    - name: no-hello
      before: []
      frame: { type: delegate/cancel, id: 1 }
      says: did not open with its hello
    - name: unknown-id
      before: [$ready, $asked]
      frame: { type: operation/response, id: 9, result: { status: error, message: no } }
      says: request 9, which is not open
    - name: wrong-kind
      before: [$ready, $asked]
      frame: { type: operation/response, id: 1, result: { status: ok, value: { type: execution/started, cellId: "1" } } }
      says: wrong kind
steps:
  - cell-execute: { as: x, session: s, source: "" }
  - expect: { event: { frame: { json: { type: connection/hello } } } }
  - ${case.before}
  - send: { from: cell-host, json: "${case.frame}" }
  - expect: { result: x, error: { code: cell-host-failed, message: { $contains: "${case.says}" } }, within: 1s }
  - expect: { process: cell-host, is: { exit: { signal: KILL } } }
