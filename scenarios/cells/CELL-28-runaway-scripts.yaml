# Every session's cells share one process, so a script that takes all it can must take only its own.
format: 1
id: CELL-28
summary: A script that allocates, recurses or nests without end fails alone.
sweep:
  case:
    - name: allocates
      source: "const all = []; for (;;) all.push(new Uint8Array(1 << 22))"
      says: out of memory
    - name: recurses
      source: "(function again() { again() })()"
      says: stack size
    - name: nests-its-input
      source: "let deep = []; for (let i = 0; i < 125; i++) deep = [deep]; await tools.ask(deep)"
      says: nested
steps:
  - cell-execute: { as: other, session: a, tools: [{ name: ask }], source: "text(await tools.ask())", yield_time: 60s }
  - expect: { event: { callback: { method: tool/call } } }
  - cell-execute: { session: b, tools: [{ name: ask }], source: "${case.source}" }
    ok: { state: result, error: { $contains: "${case.says}" } }
  - reply: { callback: tool/call, result: still here }
  - expect: { result: other, ok: { state: result, output: [still here] } }
