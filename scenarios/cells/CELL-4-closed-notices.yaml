# A caller frees what it keeps for a cell at the closed notice, so a cell that gets none is a leak.
format: 1
id: CELL-4
summary: By the end of a shutdown, every cell has had its closed notice.
after: CELL-3
steps:
  - cell-shutdown: { session: s }
  - expect:
      events: [{ notice: { method: cell/closed } }, { reply: { method: cell-shutdown } }]
      are:
        - params: { session: s, cell: "1" }
        - params: { session: s, cell: "2" }
        - params: { session: s, cell: "3" }
        - method: cell-shutdown
  # The runtime makes up for notices that a host leaves out, so look at the wire too.
  - expect:
      events: { frame: { json: { type: cell/closed } } }
      are: [{ json: { cellId: "1" } }, { json: { cellId: "2" } }, { json: { cellId: "3" } }]
