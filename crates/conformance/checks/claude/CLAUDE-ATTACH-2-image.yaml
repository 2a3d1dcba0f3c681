format: 1
id: CLAUDE-ATTACH-2
summary: An image in a prompt reaches the model.
level: should
rests-on: The Agent SDK's reference, SDKUserMessage. A model may take no images
harm: The model answers a question about a screenshot that it never saw.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, do: { remove: /message/content/0 } }
steps:
  - uses-model
  - turn:
      - { type: image, source: { type: base64, media_type: image/png, data: "${png}" } }
      - { type: text, text: Look at that }
  - saw-an-image
