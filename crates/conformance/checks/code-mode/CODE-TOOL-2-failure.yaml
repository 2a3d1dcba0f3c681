format: 1
id: CODE-TOOL-2
summary: A tool that fails throws in the script, with its message.
level: must
rests-on: The protocol in the Codex source, WireResult
harm: A script goes on as if its tool had worked, or waits for ever.
after: opened
alone: true
broken-by: { on: { host: { type: delegate/response } }, do: { set: { /result: { status: ok, value: { type: tool/result, result: null } } } } }
steps:
  - execute: { id: 2, source: "try { await tools.echo({}) } catch (error) { text(String(error)) }" }
  - called-back: { type: tool/invoke }
  - call-returns: { status: error, message: it broke }
  - responded: { id: 2, is: { Result: { content_items: [{ text: { $contains: it broke } }] } } }
