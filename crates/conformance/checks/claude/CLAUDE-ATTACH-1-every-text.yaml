format: 1
id: CLAUDE-ATTACH-1
summary: Each text block of a prompt reaches the model.
level: must
rests-on: The Agent SDK's reference, SDKUserMessage
harm: The text before or after an attachment is lost without a word.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, do: { remove: /message/content/0 } }
steps:
  - uses-model
  - turn: [{ type: text, text: The word is walrus }, { type: text, text: Look at that }]
  - heard: { text: The word is walrus }
  - heard: { text: Look at that }
