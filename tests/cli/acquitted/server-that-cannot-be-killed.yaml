# The first cell server cannot be signalled, so a second starts beside it.
format: 1
id: server-that-cannot-be-killed
seed: 0
best-effort: true
given:
  settings: { cells: { reply_timeout: 1s, exit_timeout: 1s } }
steps:
  - fault: { by: runtime, before: signal, do: { error: EPERM } }
  - fault: { by: cell-host, after: { pipe-write: cell-host.stdout }, do: freeze }
  - cell-execute: { session: cells-b, source: "clearTimeout(setTimeout(() => text(\"never\"), 1))" }
  - cell-execute: { session: cells-b, source: "text([\"t8\"])" }
