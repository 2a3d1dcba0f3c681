# The cell server's input closes while its write is held, so it exits in the middle of a frame.
format: 1
id: frame-held-past-the-close
seed: 0
best-effort: true
given:
  settings: { cells: { reply_timeout: 50ms } }
steps:
  - fault: { before: { pipe-write: cell-host.stdout }, times: 10, do: { chunk: 25 } }
  - fault: { by: runtime, before: signal, do: { error: EPERM } }
  - hold: { before: { pipe-write: cell-host.* }, nth: 14, as: fault-1 }
  - cell-execute: { session: cells-b, source: "for (;", yield_time: 0ms }
