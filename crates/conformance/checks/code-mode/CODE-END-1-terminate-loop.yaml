format: 1
id: CODE-END-1
summary: Terminate ends a loop that catches every exception, and the cell is closed.
level: must
rests-on: The protocol in the Codex source, session/terminate
harm: A runaway script keeps a core busy until the host is killed.
after: opened
alone: true
broken-by: { on: { host: { request: { method: session/terminate } } }, do: drop }
steps:
  - begin: { id: 2, source: "for (;;) { try { for (;;) {} } catch {} }" }
  - terminate: { id: 3 }
  - observed: { id: 3, is: { LiveCell: { Terminated: { cell_id: "${cell}" } } } }
  - expect: { event: { frame: { json: { type: cell/closed, sessionId: s, cellId: "${cell}" } } } }
