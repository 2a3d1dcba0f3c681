format: 1
id: CODE-YIELD-3
summary: A script in an endless loop yields on time, and delays no other cell.
level: should
rests-on: Clients that share one host among sessions
harm: One script stops every session's cells.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: [forward, hang] }
steps:
  - begin: { id: 2, source: "for (;;) {}" }
  - run: { id: 3, source: 'text("not delayed")', gives: [{ text: not delayed }] }
