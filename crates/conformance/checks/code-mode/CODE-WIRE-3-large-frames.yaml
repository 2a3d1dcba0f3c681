format: 1
id: CODE-WIRE-3
summary: A script and an output of several megabytes pass whole.
level: must
rests-on: The protocol in the Codex source, which allows frames of 64 MiB
harm: Large tool results and outputs are cut or lost.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse } }, do: { set: { /result/value/Result/content_items/0/text: cut } } }
steps:
  - run:
      id: 2
      source: { $join: ['text("', { $repeat: x, size: 5MiB }, '")'] }
      gives: [{ text: { $len: 5242880 } }]
