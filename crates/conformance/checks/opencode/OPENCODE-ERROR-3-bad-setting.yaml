format: 1
id: OPENCODE-ERROR-3
summary: A prompt for a model that does not exist is answered, and the session goes on.
level: should
rests-on: Hosts that remember a model that the server has since dropped
harm: One stale preference ruins the thread.
after: serving
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /message } } }
  nth: 3
  do: { set: { /status: 500 } }
steps:
  - new-session
  - http: { post: "/session/${session}/message", json: { parts: [{ type: text, text: Hello }] } }
    ok: { body: { info: { providerID: { $save: vendor }, modelID: { $save: known } } } }
  - http:
      post: /session/${session}/message
      json: { model: { providerID: $vendor, modelID: sessim }, parts: [{ type: text, text: Hello again }] }
  - http:
      post: /session/${session}/message
      json: { model: { providerID: $vendor, modelID: $known }, parts: [{ type: text, text: And again }] }
    ok: { status: 200, body: { info: { error: $absent } } }
