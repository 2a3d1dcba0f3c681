format: 1
id: CODE-RUN-6
summary: A script that recurses without end fails, and the host goes on.
level: should
rests-on: Clients that share one host among sessions
harm: One script ends every session's cells and stored values.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: { kill: KILL } }
steps:
  - execute: { id: 2, source: "(function again() { again() })()" }
  - responded: { id: 2, is: { Result: { error_text: { $type: string } } } }
  - run: { id: 3, source: 'text("alive")', gives: [{ text: alive }] }
