format: 1
id: OPENCODE2-ATTACH-1
summary: An attached text file reaches the model.
level: should
rests-on: The OpenAPI document at /openapi.json, session.prompt, which takes `files`
harm: The agent answers about a file that it never saw.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { set: { /body/files: [] } }
steps:
  - open
  - begin: { files: [{ uri: "data:text/plain;base64,VGhlIHdvcmQgaXMgd2FscnVzLg==", name: note.txt }] }
  - ended
  - heard: { text: The word is walrus. }
