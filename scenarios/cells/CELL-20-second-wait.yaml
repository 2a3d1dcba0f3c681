# Output goes to one waiter. A second must be turned away without disturbing the first.
format: 1
id: CELL-20
summary: A second wait is busy, and a terminate answers the first.
steps:
  - cell-execute: { session: s, source: "await new Promise(() => {})", yield_time: 1ms }
  - cell-wait: { as: first, session: s, cell: 1, yield_time: 60s }
  - expect: { event: { frame: { json: { request: { method: session/wait } } } } }
  - cell-wait: { session: s, cell: 1 }
    error: { code: cell-refused, message: { $contains: already has an active observer } }
  - expect: { result: first, pending: true }
  - cell-terminate: { session: s, cell: 1 }
    ok: { live: true, state: terminated }
  - expect: { result: first, ok: { live: true, state: terminated }, within: 1s }
