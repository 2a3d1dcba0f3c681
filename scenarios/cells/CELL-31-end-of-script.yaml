# A result says that the cell's notifications were delivered. A call that it did not await is dropped.
format: 1
id: CELL-31
summary: The end of a script cancels its tool calls, and its result waits for its notifications.
steps:
  - cell-execute:
      as: x
      session: s
      tools: [{ name: slow }]
      source: |
        clearTimeout(setTimeout(() => text("cleared"), 1));
        await new Promise(wake => setTimeout(wake, 20));
        tools.slow();
        notify("nearly done");
        text("done");
  - expect: { event: { callback: { method: tool/call, id: { $save: call } } } }
  - never: { event: { reply: {} }, for: 100ms }
  - reply: { callback: cell/notify, result: {} }
  - expect: { result: x, ok: { state: result, output: [done], error: null }, within: 1s }
  - expect:
      order:
        - notice: { method: callback/cancelled, params: { id: "${call}" } }
        - reply: { method: cell-execute }
