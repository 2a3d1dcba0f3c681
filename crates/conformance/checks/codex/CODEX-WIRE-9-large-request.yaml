format: 1
id: CODEX-WIRE-9
summary: A prompt of 500 KiB reaches the model whole.
level: should
rests-on: Hosts that paste files into prompts; Codex accepts 1,048,576 characters
harm: A long prompt is cut, or never answered.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: { set: { /params/input/0/text: "begin xx" } } }
steps:
  - uses-model
  - new-thread
  - start-turn: { text: { $join: [ "begin ", { $repeat: x, size: 500KiB }, " end" ] } }
  - assert: { event: { model.request: { prompt: { $contains: begin x } } }, is: { prompt: { $len: { $gt: 500KiB } } } }
  - ends
