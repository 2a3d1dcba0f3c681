format: 1
id: CODE-RUN-4
summary: A script that does not parse gives a result with an error.
level: should
rests-on: Models that write broken code
harm: The model is not told what to fix, or its session is lost.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: { exit: 1 } }
steps:
  - execute: { id: 2, source: "not ( JavaScript" }
  - responded: { id: 2, is: { Result: { error_text: { $type: string } } } }
