# Wherever in a conversation the server dies, each request gets one outcome and no script runs twice.
format: 1
id: CELL-24
summary: The server is killed after each frame of a whole session, in turn.
steps:
  - answer: { callback: tool/call, result: { value: output } }
  - answer: { callback: cell/notify, result: {} }
  - fault: { after: { frame: "cell-host.*" }, nth: each, do: { kill: cell-host } }
  - cell-execute: { as: store, session: s, source: 'store("key", "persisted")' }
  - expect: { result: store }
  - cell-execute:
      as: call
      session: s
      tools: [{ name: echo }]
      source: 'const answer = await tools.echo({ value: load("key") }); notify("notice"); text(answer.value)'
  - expect: { result: call }
  - cell-execute: { as: hang, session: s, source: "await new Promise(() => {})", yield_time: 1ms }
  - expect: { result: hang }
  - cell-wait: { as: wait, session: s, cell: 3, yield_time: 1ms }
  - expect: { result: wait }
  - cell-terminate: { as: terminate, session: s, cell: 3 }
  - expect: { result: terminate }
  - cell-shutdown: { as: shutdown, session: s }
  - expect: { result: shutdown }
  - settle
  - heal
  - expect: { events: { reply: {} }, count: 6 }
  - never: { reply: { error: { code: { $not: cell-host-failed } } } }
  # That no script is sent twice is INV-14.
  - cell-execute: { session: s, source: 'text("later")' }
    ok: { state: result, output: [later], error: null }
