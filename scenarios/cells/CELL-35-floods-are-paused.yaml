# A script can produce far faster than its caller reads, and the server would hold the difference.
format: 1
id: CELL-35
summary: A script is paused while a megabyte of its output is unread, and loses none of it.
steps:
  - cell-execute:
      session: s
      tools: [{ name: done }]
      source: |
        yield_control();
        for (let i = 0; i < 96; i++) text("x".repeat(17000));
        await tools.done();
  - never: { event: { callback: { method: tool/call } }, for: 200ms }
  - answer: { callback: tool/call, result: null }
  - cell-wait: { session: s, cell: 1 }
    ok: { state: result, output: { $len: 96 }, error: null }
