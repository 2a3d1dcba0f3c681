# The signal that would have ended the cell server failed seconds before its stdin was closed.
format: 1
id: kill-refused-long-before-the-close
seed: 0
best-effort: true
steps:
  - fault: { by: runtime, before: signal, do: { error: EPERM } }
  - cell-execute: { session: cells-a, source: "text(await new Promise(done => { const first = setTimeout(() => done(\"cleared\"), 1); clearTimeout(first) }))", as: cells-10 }
  - freeze: cell-host
  - wait: 100s
