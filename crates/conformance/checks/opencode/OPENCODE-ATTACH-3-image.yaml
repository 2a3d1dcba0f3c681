format: 1
id: OPENCODE-ATTACH-3
summary: An attached image reaches the model.
level: should
rests-on: The OpenAPI document at /doc, FilePartInput. A model may take no images
harm: The model answers a question about a screenshot that it never saw.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /message } } }
  do: { remove: /body/parts/0 }
steps:
  - uses-model
  - new-session
  - turn-with: { type: file, mime: image/png, filename: screen.png, url: "data:image/png;base64,${png}" }
  - saw-an-image
