format: 1
id: CODE-YIELD-2
summary: Each response holds the output since the one before.
level: must
rests-on: 'Codex''s description of its tools, `wait`: it gives only the new output'
harm: The model reads output twice, or not at all.
after: opened
alone: true
broken-by: { on: { provider: { id: 3 } }, do: { set: { /result/value/outcome/LiveCell/Result/content_items: [{ type: input_text, text: one }, { type: input_text, text: two }] } } }
steps:
  - execute: { id: 2, source: 'text("one"); yield_control(); text("two")' }
  - responded: { id: 2, is: { Yielded: { cell_id: { $save: cell }, content_items: [{ text: one }] } } }
  - await-cell: { id: 3 }
  - observed: { id: 3, is: { LiveCell: { Result: { content_items: [{ text: two }], error_text: null } } } }
