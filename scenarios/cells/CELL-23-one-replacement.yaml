# Two sessions that each found the server dead would each start one, and one of those would be orphaned.
format: 1
id: CELL-23
summary: Two sessions that execute at once after a server's death share one new server.
sweep:
  order:
    - { name: a-first, first: a, second: b }
    - { name: b-first, first: b, second: a }
steps:
  - cell-execute: { session: a, source: "" }
  - cell-execute: { session: b, source: "" }
  - kill: cell-host
  - expect: { event: { log: { message: cell host lost } } }
  - hold: { actor: x, before: { spawn: cell-host } }
  - cell-execute: { as: x, session: "${order.first}", source: 'text("x")' }
  - reached: x
  - cell-execute: { as: y, session: "${order.second}", source: 'text("y")' }
  - settle
  - release: x
  - expect: { result: x, ok: { cell: "2", state: result, output: [x] } }
  - expect: { result: y, ok: { cell: "2", state: result, output: [y] } }
  - expect: { events: { spawn: { name: cell-host } }, count: 2 }
