# A script that never ends must not hold up its caller, and must stay addressable until it is ended.
format: 1
id: CELL-3
summary: A hanging cell yields, yields again and is terminated.
after: CELL-2
steps:
  - cell-execute: { session: s, source: "await new Promise(() => {})", yield_time: 1ms }
    ok: { cell: "3", state: yielded, output: [] }
  - cell-wait: { session: s, cell: 3, yield_time: 1ms }
    ok: { cell: "3", live: true, state: yielded, output: [] }
  - cell-terminate: { session: s, cell: 3 }
    ok: { cell: "3", live: true, state: terminated, output: [] }
