format: 1
id: ACP-TURN-4
summary: A prompt may hold a resource link.
level: must
rests-on: ACP v1, Initialization, "Prompt capabilities"
harm: Mentioning a file fails the turn.
covers: [ACP-PROMPT-003]
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { set: { /params/prompt: 0 } } }
steps:
  - write: { file: workspace/notes.txt, text: Some notes }
  - prompt-with: { type: resource_link, name: notes.txt, uri: "file://${workspace}/notes.txt" }
