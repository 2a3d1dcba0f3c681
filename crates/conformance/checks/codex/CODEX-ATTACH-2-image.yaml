format: 1
id: CODEX-ATTACH-2
summary: An image in the input of a turn reaches the model.
level: should
rests-on: The app-server README, "Start a turn (send user input)". A model may take no images
harm: The model answers a question about a screenshot that it never saw.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: { remove: /params/input/0 } }
steps:
  - uses-model
  - new-thread
  - turn-with: { type: image, url: "data:image/png;base64,${png}" }
  - saw-an-image
