# The KILL fails while a write is held, so the server's input closes only later.
format: 1
id: server-spared-behind-a-held-write
seed: 0
best-effort: true
steps:
  - settings: { cells: { reply_timeout: 1ms, exit_timeout: 1ms } }
  - fault: { by: runtime, before: signal, do: { error: EPERM } }
  - hold: { by: runtime, before: pipe-write, nth: 2, as: variation-2 }
  - fault: { by: cell-host, after: { pipe-write: cell-host.stdout }, do: freeze }
  - cell-execute: { session: cells-b, source: "clearTimeout(setTimeout(() => text(\"never\"), 1))" }
  - cell-execute: { session: cells-b, source: "text([\"t8\"])" }
