# These losses fail no request, so only the log can tell of them. A warning about an orderly end would hide them.
format: 1
id: CELL-49
summary: An undelivered notification and a server that will not exit are logged, and an orderly shutdown is not.
given:
  settings: { cells: { frame_limit: 4KiB, exit_timeout: 1s } }
sweep:
  case:
    - { name: orderly, source: 'notify("fine")', steps: [], warnings: [] }
    - name: notification-refused
      source: 'notify("refused")'
      steps: []
      warnings: [{ message: a notification was not delivered, fields: { cell: "1", reason: nobody listens } }]
    - name: notification-too-large
      source: 'notify("x".repeat(4096))'
      steps: []
      warnings: [{ message: a notification was not delivered, fields: { reason: { $contains: size limit } } }]
    - name: server-stays
      source: ""
      steps: [{ fault: { by: cell-host, after: { pipe-write: cell-host.stdout }, do: freeze } }]
      warnings: [{ message: cell host lost, fields: { reason: { $contains: did not exit within 1s } } }]
steps:
  - answer: { callback: cell/notify, result: {} }
  - answer: { callback: cell/notify, request: { params: { text: refused } }, error: { message: nobody listens } }
  - cell-execute: { session: s, source: $case.source }
    ok: { state: result, error: null }
  - expect: { event: { notice: { method: cell/closed } } }
  - ${case.steps}
  - cell-shutdown: { session: s }
    within: 1s
  - expect: { process: cell-host, is: { alive: false } }
  - expect: { events: { log: { level: warn } }, are: $case.warnings }
