format: 1
id: CODE-YIELD-5
summary: A cancelled wait is answered, and the cell keeps running.
level: should
rests-on: The protocol in the Codex source, operation/cancel
harm: An interrupted turn leaves a request open until its yield time.
after: opened
alone: true
broken-by: { on: { host: { type: operation/cancel } }, do: drop }
steps:
  - begin: { id: 2 }
  - await-cell: { id: 3 }
  - wait: 100ms
  - send: { to: provider, json: { type: operation/cancel, id: 3 } }
  - replied: { id: 3, is: $any }
  - terminate: { id: 4 }
  - observed: { id: 4, is: { LiveCell: { Terminated: $any } } }
