# Sessions share a server and nothing else.
format: 1
id: CELL-21
summary: Two sessions have their own values and cell ids, and one's shutdown leaves the other alone.
steps:
  - cell-execute: { session: a, source: 'store("key", "of a")' }
    ok: { cell: "1" }
  - cell-execute: { session: b, source: 'store("key", "of b")' }
    ok: { cell: "1" }
  - cell-execute:
      session: a
      source: |
        text(load("key"))
        yield_control()
        await new Promise(() => {})
    ok: { cell: "2", state: yielded, output: [of a] }
  - cell-execute: { as: running, session: b, tools: [{ name: ask }], source: "text(await tools.ask())" }
  - expect: { event: { callback: { method: tool/call } } }
  - cell-shutdown: { session: a }
  - expect:
      order:
        - notice: { method: cell/closed, params: { session: a, cell: "2" } }
        - reply: { method: cell-shutdown }
  - reply: { callback: tool/call, result: unaffected }
  - expect: { result: running, ok: { cell: "2", state: result, output: [unaffected] } }
  - cell-execute: { session: b, source: 'text(load("key"))' }
    ok: { cell: "3", output: [of b] }
  - expect: { events: { spawn: { name: cell-host } }, count: 1 }
