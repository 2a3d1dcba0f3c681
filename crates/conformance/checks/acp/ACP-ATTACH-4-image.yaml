format: 1
id: ACP-ATTACH-4
summary: An image reaches the model where images are offered.
level: should
rests-on: ACP v1, Content, "Image Content"
harm: The model answers a question about a screenshot that it never saw.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { remove: /params/prompt/0 } }
steps:
  - uses-model
  - needs-prompt-capability: image
  - prompt-with: { type: image, mimeType: image/png, data: $png }
  - saw-an-image
