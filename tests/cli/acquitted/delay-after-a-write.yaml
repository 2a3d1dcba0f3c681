# A delay after a write is long over when the pipe is next used.
format: 1
id: delay-after-a-write
seed: 0
best-effort: true
given:
  settings: { cells: { reply_timeout: 50ms } }
steps:
  - cell-execute: { session: cells-a, source: "" }
  - fault: { after: { frame: cell-host.* }, nth: 4, do: { delay: 50ms } }
  - cell-execute: { session: cells-a, source: "notify(\"t2xxxxxxxxxxxxxxxxxxxxxxxx\")", yield_time: 1ms }
  - reply: { callback: provider/request, result: { size: 1 } }
  - cell-execute: { session: cells-episode, source: "text(\"stalled\")" }
