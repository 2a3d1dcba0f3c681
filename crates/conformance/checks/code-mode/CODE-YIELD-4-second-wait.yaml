format: 1
id: CODE-YIELD-4
summary: A second wait on a cell is refused, and the first stays open.
level: should
rests-on: Clients that give each piece of output to one waiter
harm: One of two waits is never answered.
after: opened
alone: true
broken-by: { on: { provider: { result: { status: error } } }, do: drop }
steps:
  - begin: { id: 2 }
  - await-cell: { id: 3 }
  - wait: 100ms
  - await-cell: { id: 4 }
  - replied: { id: 4, is: { status: error } }
  - terminate: { id: 5 }
  - observed: { id: 3, is: { LiveCell: { Terminated: $any } } }
