# The connection to a dead server stayed cached, so every later cell of the session failed.
format: 1
id: CELL-11
summary: After its server dies, a session's next execute gets a new one.
after: CELL-10
steps:
  - cell-execute: { session: s, source: 'text("recovered")' }
    ok: { cell: "1", state: result, output: [recovered], error: null }
  - expect: { process: cell-host, is: { alive: true, pid: { $not: "${first_pid}" } } }
  - cell-shutdown: { session: s }
  - expect: { events: { spawn: { name: cell-host } }, count: 2 }
