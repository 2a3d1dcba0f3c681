format: 1
id: CODE-TOOL-1
summary: A tool call names its cell, tool and input, and its result reaches the script.
level: must
rests-on: The protocol in the Codex source, WireNestedToolCall
harm: Tools run with the wrong input, or scripts get the wrong result.
after: opened
alone: true
broken-by: { on: { provider: { type: delegate/request } }, do: { set: { /request/invocation/input: null } } }
steps:
  - execute: { id: 2, source: "text((await tools.echo({ n: [1, 2] })).value)" }
  - replied: { id: 2, is: { value: { cellId: { $save: cell } } } }
  - called-back:
      type: tool/invoke
      invocation: { cell_id: "${cell}", tool_name: { name: echo }, tool_kind: function, input: { n: [1, 2] } }
  - call-returns: { status: ok, value: { type: tool/result, result: { value: output } } }
  - responded: { id: 2, is: { Result: { content_items: [{ text: output }], error_text: null } } }
