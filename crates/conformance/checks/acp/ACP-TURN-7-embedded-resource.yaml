format: 1
id: ACP-TURN-7
summary: A prompt may hold an embedded resource where those are offered.
level: must
rests-on: ACP v1, Content
harm: Attaching a file fails the turn.
covers: [ACP-PROMPTCAP-003]
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { set: { /params/prompt: 0 } } }
steps:
  - needs-prompt-capability: embeddedContext
  - write: { file: workspace/notes.txt, text: Some notes }
  - prompt-with:
      type: resource
      resource: { uri: "file://${workspace}/notes.txt", mimeType: text/plain, text: Some notes }
