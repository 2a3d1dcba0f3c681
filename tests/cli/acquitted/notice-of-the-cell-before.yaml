# The first cell's notice is held until the second has started.
format: 1
id: notice-of-the-cell-before
seed: 0
best-effort: true
steps:
  - settings: { cells: { frame_limit: 250 } }
  - hold: { by: runtime, before: { pipe-write: runtime.stdout }, as: race }
  - cell-execute: { as: other, session: s, source: "text(await tools.ask())" }
  - cell-execute: { session: s, source: "text(\"\\0\".repeat(16384))" }
