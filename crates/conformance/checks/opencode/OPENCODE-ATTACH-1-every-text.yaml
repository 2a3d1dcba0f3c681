format: 1
id: OPENCODE-ATTACH-1
summary: Each text part of a prompt reaches the model.
level: must
rests-on: The OpenAPI document at /doc, session.prompt and TextPartInput
harm: The text before or after an attachment is lost without a word.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /message } } }
  do: { remove: /body/parts/0 }
steps:
  - uses-model
  - new-session
  - turn-with: { type: text, text: The word is walrus }
  - heard: { text: The word is walrus }
  - heard: { text: Look at that }
