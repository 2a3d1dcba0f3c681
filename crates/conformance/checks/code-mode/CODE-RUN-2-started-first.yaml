format: 1
id: CODE-RUN-2
summary: An execute is answered twice, first with the id of its cell.
level: must
rests-on: The protocol in the Codex source, HostResponse and HostToClient
harm: The client gets output for a cell that it does not know.
after: opened
alone: true
broken-by: { on: { provider: { result: { value: { type: execution/started } } } }, do: { hold: { until: { provider: { type: execute/initialResponse } } } } }
steps:
  - execute: { id: 2, source: "" }
  - replied: { id: 2, is: { status: ok, value: { type: execution/started, cellId: { $save: cell } } } }
  - responded: { id: 2, is: { Result: { cell_id: "${cell}" } } }
  - expect:
      events: { frame: { stream: stdout, json: { id: 2 } } }
      are: [{ json: { type: operation/response } }, { json: { type: execute/initialResponse } }]
