format: 1
id: OPENCODE-ATTACH-2
summary: The text of an attached file reaches the model.
level: should
rests-on: The OpenAPI document at /doc, FilePartInput
harm: The model answers without the file that the user attached.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /message } } }
  do: { remove: /body/parts/0 }
steps:
  - uses-model
  - new-session
  # "The word is walrus"
  - turn-with: { type: file, mime: text/plain, filename: notes.txt, url: "data:text/plain;base64,VGhlIHdvcmQgaXMgd2FscnVz" }
  - heard: { text: The word is walrus }
