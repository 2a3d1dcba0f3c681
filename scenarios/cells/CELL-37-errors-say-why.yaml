# An error that drops its evidence leaves a model, or a user, nothing to correct.
format: 1
id: CELL-37
summary: A failure quotes the script's stack, the server's last words or cut frame, or the session that is unknown.
sweep:
  case:
    - name: script-throws
      steps:
        - cell-execute: { session: s, source: 'function culprit() { throw new Error("it broke") } culprit()' }
          ok: { error: { $and: [{ $starts: "Error: it broke" }, { $contains: at culprit }] } }
    - name: host-dies
      steps:
        - programs: { cell-host: puppet }
        - cell-execute: { as: x, session: s, source: "" }
        - send: { from: cell-host, stream: stderr, text: "out of memory\n" }
        - tell: { to: cell-host, exit: 3 }
        - expect: { result: x, error: { message: { $and: [{ $contains: exit code 3 }, { $contains: out of memory }] } } }
    - name: host-cut-off
      steps:
        - programs: { cell-host: puppet }
        - cell-execute: { as: x, session: s, source: "" }
        # Half of a frame's length.
        - send: { from: cell-host, raw: ab }
        - tell: { to: cell-host, exit: 0 }
        - expect: { result: x, error: { message: { $contains: frame } } }
    - name: unknown-session
      steps:
        - start: { program: cell-host, as: host }
        - send:
            to: host
            json: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [], optionalCapabilities: [] }
        - send: { to: host, json: { type: operation/request, id: 1, request: { method: session/shutdown, sessionId: nobody } } }
        - expect: { event: { frame: { json: { id: 1, result: { status: error, message: { $contains: nobody } } } } } }
steps:
  - ${case.steps}
