# Nobody is left to kill the server, and a looping script would keep a core busy for ever.
format: 1
id: CELL-27
summary: A server exits when its runtime crashes, even in the middle of an endless loop.
steps:
  - cell-execute: { session: s, source: "for (;;) {}", yield_time: 1ms }
    ok: { state: yielded }
  - kill: runtime
  - expect: { event: { exit: {}, by: cell-host }, within: 5s }
