# A script that has finished has had its effects. Calling it terminated would tell the caller otherwise.
format: 1
id: CELL-18
summary: Terminating a finished cell gives the result that it was holding.
steps:
  - cell-execute: { session: s, source: 'text("early"); yield_control(); text("held")' }
    ok: { state: yielded, output: [early] }
  - never: { event: { notice: { method: cell/closed } }, for: 100ms }
  - cell-terminate: { session: s, cell: 1 }
    ok: { live: true, state: result, output: [held], error: null }
  - cell-shutdown: { session: s }
  - expect: { events: { notice: { method: cell/closed } }, count: 1 }
