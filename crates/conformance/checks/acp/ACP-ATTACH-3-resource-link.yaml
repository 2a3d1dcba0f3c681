format: 1
id: ACP-ATTACH-3
summary: The model gets the name or the text of a linked file.
level: should
rests-on: ACP v1, Content, "Resource Link"
harm: The model never learns which file the user mentioned.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { remove: /params/prompt/0 } }
steps:
  - uses-model
  # Outside the workspace, a listing of which some agents give the model anyway.
  - write: { file: linked/walrus.txt, text: A walrus }
  - prompt-with: { type: resource_link, name: walrus.txt, uri: "file://${root}/linked/walrus.txt" }
  - heard: { text: walrus }
