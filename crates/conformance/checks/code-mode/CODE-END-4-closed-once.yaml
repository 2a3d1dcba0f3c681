format: 1
id: CODE-END-4
summary: Every cell has had one closed notice by the reply to a shutdown.
level: should
rests-on: The protocol in the Codex source, cell/closed
harm: The client keeps its state for the cell for ever, or frees it twice.
after: opened
alone: true
broken-by: { on: { provider: { type: cell/closed } }, do: duplicate }
steps:
  - run: { id: 2, source: "", gives: [] }
  - begin: { id: 3 }
  - shut-down: 4
  - expect:
      events: { frame: { stream: stdout, json: { $or: [{ type: cell/closed }, { id: 4 }] } } }
      are: [{ json: { type: cell/closed } }, { json: { type: cell/closed } }, { json: { id: 4 } }]
  - expect: { events: { frame: { json: { type: cell/closed, cellId: "${cell}" } } }, count: 1 }
