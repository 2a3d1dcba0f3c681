format: 1
id: OPENCODE2-SESSION-4
summary: A prompt that was admitted is still in the inbox after a kill.
level: must
rests-on: The OpenAPI document at /openapi.json, session.prompt, which admits an input durably
harm: A crash loses a message that the server had acknowledged.
after: serving
alone: true
broken-by:
  on: { host: { method: GET, path: { $ends: /inbox } } }
  do: { answer: { status: 200, body: { data: [] } } }
  launch: 2
steps:
  - new-session
  - prompt: { resume: false }
  - launch
  - inbox: [{ id: "msg_${session}_a" }]
