# The server drops a connection that sends it an oversized frame, and every session with it.
format: 1
id: CELL-34
summary: A script, tool input or tool result past the frame limit fails by itself.
given:
  settings: { cells: { frame_limit: 4KiB } }
steps:
  - cell-execute: { session: s, source: { $repeat: ";", size: 4KiB } }
    error: too-large
  - cell-execute: { session: s, tools: [{ name: big }], source: 'await tools.big("x".repeat(4096))' }
    ok: { cell: "1", error: { $contains: tool call exceeds the frame size limit } }
  - answer: { callback: tool/call, result: { $repeat: x, size: 4KiB } }
  - cell-execute: { session: s, tools: [{ name: big }], source: "await tools.big()" }
    ok: { cell: "2", error: { $contains: result exceeds the frame size limit } }
  - expect: { events: { spawn: { name: cell-host } }, count: 1 }
