# Cells of one session overlap. One that wrote back all it had seen would undo the other's work.
format: 1
id: CELL-30
summary: A cell reads values as of its start, and writes back only the keys that it stored.
steps:
  - cell-execute: { session: s, source: 'store("shared", "old")' }
  - cell-execute:
      as: slow
      session: s
      tools: [{ name: gate }]
      source: 'await tools.gate(); text(load("shared")); store("own", "mine"); throw "kept all the same"'
  - expect: { event: { callback: { method: tool/call } } }
  - cell-execute: { session: s, source: 'store("shared", "new")' }
  - reply: { callback: tool/call, result: null }
  - expect: { result: slow, ok: { state: result, output: [old], error: kept all the same } }
  - cell-execute: { session: s, source: 'text(load("shared")); text(load("own"))' }
    ok: { output: [new, mine] }
