# What a script emitted before it failed is often what explains the failure.
format: 1
id: CELL-16
summary: A script that fails keeps its output, and the next cell runs normally.
sweep:
  case:
    - { name: throws, source: 'text("a"); throw new Error("it broke")' }
    - { name: tool-fails, source: 'text("a"); await tools.flaky(); text("b")' }
steps:
  - answer: { callback: tool/call, error: { code: failed, message: it broke } }
  - cell-execute: { session: s, tools: [{ name: flaky }], source: "${case.source}" }
    ok: { cell: "1", state: result, output: [a], error: { $contains: it broke } }
  - cell-execute: { session: s, source: 'text("fine")' }
    ok: { cell: "2", state: result, output: [fine], error: null }
