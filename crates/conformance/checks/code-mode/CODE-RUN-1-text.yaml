format: 1
id: CODE-RUN-1
summary: A script runs, and its first response is a result that holds its output in order.
level: must
rests-on: The protocol in the Codex source, WireRuntimeResponse
harm: No cell gives the model anything.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: { set: { /result/value/Result/content_items: [] } } }
steps:
  - run:
      id: 2
      source: 'text("one"); await null; text("two")'
      gives: [{ type: input_text, text: one }, { type: input_text, text: two }]
