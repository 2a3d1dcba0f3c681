format: 1
id: CODE-END-2
summary: A wait or a terminate for an unknown cell is answered as missing.
level: must
rests-on: The protocol in the Codex source, WireWaitOutcome
harm: A cell id that the model made up hangs the turn or ends the session.
after: opened
alone: true
broken-by: { on: { provider: { id: 2 } }, do: { set: { /result: { status: error, message: no such cell } } } }
steps:
  - await-cell: { id: 2, cell: "404" }
  - observed: { id: 2, is: { MissingCell: { Result: { cell_id: "404", error_text: { $type: string } } } } }
  - terminate: { id: 3, cell: "404" }
  - observed: { id: 3, is: { MissingCell: { Result: { cell_id: "404", error_text: { $type: string } } } } }
