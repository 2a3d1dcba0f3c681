# A terminated script must leave no half of its work behind, and a late answer must not wake it.
format: 1
id: CELL-19
summary: Terminating a cell cancels its tool call and drops what it stored.
steps:
  - cell-execute:
      session: s
      tools: [{ name: slow }]
      source: |
        store("key", "half done")
        text(await tools.slow())
      yield_time: 1ms
    ok: { state: yielded }
  - expect: { event: { callback: { method: tool/call, id: { $save: call } } } }
  - cell-terminate: { session: s, cell: 1 }
    ok: { live: true, state: terminated, output: [] }
  - expect: { event: { frame: { json: { type: delegate/cancel } } } }
  - expect: { event: { notice: { method: callback/cancelled, params: { id: "${call}" } } } }
  - reply: { callback: tool/call, result: too late }
  - cell-execute: { session: s, source: 'text(load("key"))' }
    ok: { cell: "2", state: result, output: [undefined], error: null }
  - never: { frame: { json: { type: delegate/response } } }
