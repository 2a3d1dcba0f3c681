# The signal that would have ended the cell server failed just before its stdin was closed.
format: 1
id: kill-refused-before-the-close
seed: 0
best-effort: true
given:
  settings: { cells: { reply_timeout: 50ms, exit_timeout: 50ms } }
steps:
  - cell-execute: { session: cells-episode, source: "text(await tools.slow())", yield_time: 1ms, tools: [{ name: slow }], as: cells-2 }
  - fault: { by: runtime, before: signal, do: { error: EPERM } }
  - fault: { by: cell-host, before: { pipe-write: cell-host.stdout }, do: freeze }
  - wait: 125ms
