# The runtime died while its cell host was in the middle of a frame. INV-1 knew that a reader had gone only
# from a write that failed, and so blamed the host for leaving.
format: 1
id: REG-cells-1
summary: A cell host whose runtime has died exits, even in the middle of a frame.
steps:
  - fault: { before: { pipe-write: cell-host.stdout }, do: { chunk: 1 } }
  - hold: { after: { pipe-write: cell-host.stdout }, as: writing }
  - cell-execute: { session: s, source: text(1), as: x }
  - reached: writing
  - kill: runtime
  - expect: { event: { exit: { code: 0 }, by: cell-host } }
  - expect: { event: { frame: { process: cell-host, flaw: unfinished } } }
