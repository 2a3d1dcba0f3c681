format: 1
id: OPENCODE-TURN-4
summary: The prompt call that waits returns the finished answer.
level: must
rests-on: The OpenAPI document at /doc, session.prompt
harm: A host that uses the SDK's plain call gets no reply.
after: serving
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /message } } }
  do: { set: { /body/parts: [] } }
steps:
  - uses-model
  - new-session
  - model: { otherwise: [{ say: The answer }] }
  - http: { post: "/session/${session}/message", json: { parts: [{ type: text, text: Say it }] } }
    ok: { status: 200, body: { info: { role: assistant }, parts: { $contains: { type: text, text: The answer } } } }
