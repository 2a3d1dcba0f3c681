# Stored values have to outlive the cell that wrote them, and callbacks have to say which cell made them.
format: 1
id: CELL-2
summary: A cell loads an earlier cell's value, calls a tool with it and notifies.
after: CELL-1
steps:
  - answer: { callback: tool/call, result: { value: output } }
  - answer: { callback: cell/notify, result: {} }
  - cell-execute:
      session: s
      call_id: call-2
      tools: [{ name: echo, kind: function }]
      source: |
        const answer = await tools.echo({ value: load("key") });
        notify("notice");
        text(answer.value);
    ok: { cell: "2", state: result, output: [output], error: null }
  - expect:
      events: { callback: { method: tool/call } }
      are:
        - params: { cell: "2", tool_call: tool-1, tool: echo, kind: function, input: { $exact: { value: persisted } } }
  - expect:
      events: { callback: { method: cell/notify } }
      are:
        - params: { call_id: call-2, cell: "2", text: notice }
