# A failed start must leave nothing behind: no process, and no memory of the failure.
format: 1
id: CELL-13
summary: A server that cannot start fails the execute, and the next execute tries again.
sweep:
  case:
    - name: cannot-spawn
      setup: [{ fault: { before: { spawn: cell-host }, do: { error: ENOENT } } }]
      says: could not be started
      at: 0s
      spawned: 0
    - name: exits
      setup: [{ programs: { cell-host: puppet } }, { scripts: { cell-host: { exit: 3 } } }]
      says: exit code 3
      at: 0s
      spawned: 1
    - name: silent
      setup: [{ programs: { cell-host: puppet } }, { scripts: { cell-host: { ignore-eof: true, ignore-term: true } } }]
      says: no hello
      at: 30s
      spawned: 1
steps:
  - ${case.setup}
  - cell-execute: { as: x, session: s, source: 'text("first")' }
  - expect:
      result: x
      error: { code: cell-host-failed, message: { $and: [{ $contains: cell host }, { $contains: "${case.says}" }] } }
      at: ${case.at}
  - expect: { events: { spawn: { name: cell-host } }, count: "${case.spawned}" }
  - expect: { events: { exit: {}, by: cell-host }, count: "${case.spawned}" }
  - programs: { cell-host: cell-host }
  - cell-execute: { session: s, source: 'text("second")' }
    ok: { cell: "1", state: result, output: [second] }
