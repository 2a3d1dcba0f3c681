# A caller may still hold the id of a cell that died with an earlier runtime.
format: 1
id: CELL-50
summary: Each new runtime skips a session's ids ahead by 1,000, and an old id names no new cell.
steps:
  - cell-execute: { session: s, source: "" }
  - cell-execute: { session: s, source: "" }
  - cell-wait: { session: s, cell: "02" }
    ok: { cell: "02", live: false }
  - expect: { file: "runtime/store/cells/*", json: { format: 1, record: 1000 }, mode: "0600" }
  - restart: runtime
  - cell-execute: { session: s, source: 'store("key", "kept")' }
    ok: { cell: "1001" }
  - cell-execute: { session: s, source: 'yield_control(); text("held")' }
    ok: { cell: "1002", state: yielded }
  - cell-wait: { session: s, cell: 2 }
    ok: { cell: "2", live: false }
  - cell-wait: { session: s, cell: 1002 }
    ok: { cell: "1002", live: true, output: [held] }
  - cell-execute: { session: s, source: 'text(load("key"))' }
    ok: { cell: "1003", output: [kept] }
  - cell-execute: { session: other, source: "" }
    ok: { cell: "1" }
  - restart: runtime
  - cell-execute: { session: s, source: "" }
    ok: { cell: "2001" }
  # An execute that comes while its session shuts down begins the next session of that name.
  - hold: { as: closing, by: cell-host, before: { pipe-write: cell-host.stdout } }
  - cell-shutdown: { as: x, session: s }
  - reached: closing
  - cell-execute: { as: y, session: s, source: 'store("key", "anew")' }
  - settle
  - moment: anew
  - release: closing
  - expect: { result: y, ok: { cell: "1", state: result } }
  - cell-execute: { session: s, source: 'text(load("key"))' }
    ok: { cell: "2", output: [anew] }
  - expect: { event: { notice: { method: cell/closed, params: { cell: "2" } } }, since: anew }
  # A server that dies with no live cell takes no id with it.
  - kill: cell-host
  - expect: { event: { log: { message: cell host lost } } }
  - never: { mark: { name: cell-host-died-with-live-cell } }
  - cell-execute: { session: s, source: "" }
    ok: { cell: "3" }
