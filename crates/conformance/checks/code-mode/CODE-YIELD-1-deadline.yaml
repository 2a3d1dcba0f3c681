format: 1
id: CODE-YIELD-1
summary: A cell that is still running answers when its yield time has passed, and can be waited on again.
level: must
rests-on: The protocol in the Codex source, yield_time_ms
harm: The turn hangs on a script that never ends.
after: opened
alone: true
broken-by: { on: { host: { request: { method: session/wait } } }, do: { set: { /request/request/yield_time_ms: 600000 } } }
steps:
  - begin: { id: 2 }
  - await-cell: { id: 3, yield: 50 }
  - observed: { id: 3, is: { LiveCell: { Yielded: { cell_id: "${cell}", content_items: [] } } } }
