# Cells and values die with their server. The caller has to hear of it, or it waits on a cell that is gone.
format: 1
id: CELL-22
summary: A server's death cancels its tool calls, closes its cells and empties its values.
steps:
  - cell-execute: { session: s, source: 'store("key", "value")' }
  - cell-execute: { session: s, tools: [{ name: slow }], source: "text(await tools.slow())", yield_time: 1ms }
    ok: { cell: "2", state: yielded }
  - expect: { event: { callback: { method: tool/call, id: { $save: call } } } }
  - kill: cell-host
  - expect: { event: { notice: { method: callback/cancelled, params: { id: "${call}" } } }, within: 5s }
  - cell-wait: { session: s, cell: 2 }
    ok: { live: false, state: result, error: { $contains: not found } }
  - cell-execute: { session: s, source: 'text(load("key"))' }
    ok: { cell: "3", output: [undefined] }
  - cell-shutdown: { session: s }
  - expect: { events: { callback: { method: tool/call } }, count: 1 }
  - expect: { events: { notice: { method: cell/closed, params: { cell: "2" } } }, count: 1 }
