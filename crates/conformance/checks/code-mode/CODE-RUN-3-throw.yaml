format: 1
id: CODE-RUN-3
summary: A script that throws gives a result with its output so far and the error.
level: must
rests-on: The protocol in the Codex source, WireRuntimeResponse
harm: The model takes a failed script for a success.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: { set: { /result/value/Result/error_text: null } } }
steps:
  - execute: { id: 2, source: 'text("a"); throw new Error("it broke")' }
  - responded: { id: 2, is: { Result: { content_items: [{ text: a }], error_text: { $contains: it broke } } } }
  - run: { id: 3, source: 'text("b")', gives: [{ text: b }] }
