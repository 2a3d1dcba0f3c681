format: 1
id: CODE-TOOL-3
summary: Terminating a cell cancels its tool call, and a late answer does no harm.
level: should
rests-on: The protocol in the Codex source, delegate/cancel
harm: A tool keeps running for a cell that is gone.
after: opened
alone: true
broken-by: { on: { provider: { type: delegate/cancel } }, do: drop }
steps:
  - begin: { id: 2, source: "await tools.echo({})" }
  - called-back: { type: tool/invoke }
  - terminate: { id: 3 }
  - expect: { event: { frame: { json: { type: delegate/cancel, id: "${callback}" } } } }
  - call-returns: { status: ok, value: { type: tool/result, result: late } }
  - run: { id: 4, source: 'text("alive")', gives: [{ text: alive }] }
