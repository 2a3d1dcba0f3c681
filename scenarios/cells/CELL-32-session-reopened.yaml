# A server refuses a session id that it has seen before, and a server that nobody uses is a leak.
format: 1
id: CELL-32
summary: A session can start afresh after its shutdown, and the last shutdown stops the server.
steps:
  - cell-execute: { session: other, source: "" }
  - cell-execute: { session: s, source: 'store("key", "value")' }
  - cell-shutdown: { session: s }
  - cell-execute: { session: s, source: 'text(load("key"))' }
    ok: { cell: "1", output: [undefined] }
  - cell-shutdown: { session: s }
  - expect: { process: cell-host, is: { alive: true } }
  - cell-shutdown: { session: other }
  - expect: { events: { exit: {}, by: cell-host }, count: 1 }
  - expect: { process: cell-host, is: { exit: { code: 0 } } }
  - cell-shutdown: { session: other }
  - expect: { events: { spawn: { name: cell-host } }, count: 1 }
