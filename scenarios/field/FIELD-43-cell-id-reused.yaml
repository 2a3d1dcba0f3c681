# A new server counted from 1 again, so a late terminate for a dead cell ended another.
format: 1
id: FIELD-43
summary: An id that the caller holds names no cell of a later server or runtime.
sweep:
  victim:
    - { name: server, steps: [{ kill: cell-host }, { expect: { event: { notice: { method: cell/closed } } } }] }
    - { name: runtime, steps: [{ restart: runtime }] }
steps:
  - cell-execute: { session: s, source: "await new Promise(() => {})", yield_time: 1ms }
    ok: { cell: { $save: dead } }
  - ${victim.steps}
  - cell-execute: { session: s, source: "await new Promise(done => setTimeout(done, 2000)); text('saved')", yield_time: 1ms }
    ok: { cell: { $save: cell } }
  - cell-terminate: { session: s, cell: $dead }
    ok: { live: false, cell: $dead }
  - cell-wait: { session: s, cell: $cell }
    ok: { cell: $cell, state: result, output: [saved] }
