# A model may name any cell id. That is no failure of the request, and closes nothing a second time.
format: 1
id: CELL-17
summary: A closed or unknown cell is missing.
sweep:
  cell: ["1", "99"]
steps:
  - cell-execute: { session: s, source: "" }
  - expect: { event: { notice: { method: cell/closed } } }
  - cell-wait: { session: s, cell: "${cell}" }
    ok: { cell: "${cell}", live: false, state: result, output: [], error: { $contains: not found } }
  - cell-terminate: { session: s, cell: "${cell}" }
    ok: { cell: "${cell}", live: false, state: result, output: [], error: { $contains: not found } }
  - cell-shutdown: { session: s }
  - expect: { events: { notice: { method: cell/closed } }, count: 1 }
  - expect: { events: { frame: { json: { type: cell/closed } } }, count: 1 }
