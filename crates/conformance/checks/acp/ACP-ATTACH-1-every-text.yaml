format: 1
id: ACP-ATTACH-1
summary: Each text block of a prompt reaches the model.
level: must
rests-on: 'ACP v1, Prompt Turn, "Agent Processing": the agent sends the user''s message to the model'
harm: The text after an attachment is lost without a word.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { remove: /params/prompt/0 } }
steps:
  - uses-model
  - prompt-with: { type: text, text: The word is walrus }
  - heard: { text: The word is walrus }
  - heard: { text: Look at that }
