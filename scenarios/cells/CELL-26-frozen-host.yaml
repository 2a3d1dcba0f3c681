# A server that is alive and silent closes no pipe, so only a deadline can tell it from a slow one.
format: 1
id: CELL-26
summary: A frozen server is killed 61 s after a reply was due, and replaced.
steps:
  - cell-execute: { session: s, source: "await new Promise(() => {})", yield_time: 1ms }
  - freeze: cell-host
  - cell-wait: { as: x, session: s, cell: 1, yield_time: 1s }
  - expect: { result: x, error: { code: cell-host-failed, message: { $contains: did not answer } }, at: 62s }
  - expect: { process: cell-host, is: { exit: { signal: KILL } } }
  - cell-execute: { session: s, source: 'text("thawed")' }
    ok: { cell: "2", state: result, output: [thawed] }
  - expect: { events: { spawn: { name: cell-host } }, count: 2 }
