format: 1
id: CODE-END-3
summary: A result that nobody waited for is held, and a terminate collects it.
level: should
rests-on: Clients that come back to a cell later
harm: The model is told that a script was cut short when it ran to its end.
after: opened
alone: true
broken-by: { on: { provider: { id: 3 } }, do: { set: { /result/value/outcome/LiveCell: { Terminated: { cell_id: "1", content_items: [] } } } } }
steps:
  - execute: { id: 2, source: 'yield_control(); text("held")' }
  - responded: { id: 2, is: { Yielded: { cell_id: { $save: cell } } } }
  - wait: 500ms
  - terminate: { id: 3 }
  - observed: { id: 3, is: { LiveCell: { Result: { content_items: [{ text: held }] } } } }
