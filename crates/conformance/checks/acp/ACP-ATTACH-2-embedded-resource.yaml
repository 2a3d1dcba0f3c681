format: 1
id: ACP-ATTACH-2
summary: The text of an embedded resource reaches the model.
level: should
rests-on: ACP v1, Content, "Embedded Resource"
harm: The model answers without the file or the unsaved buffer that the user attached.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { remove: /params/prompt/0 } }
steps:
  - uses-model
  - needs-prompt-capability: embeddedContext
  # As with a buffer that is not saved, the file holds something else.
  - write: { file: workspace/draft.txt, text: An older text }
  - prompt-with:
      type: resource
      resource: { uri: "file://${workspace}/draft.txt", mimeType: text/plain, text: The word is walrus }
  - heard: { text: The word is walrus }
