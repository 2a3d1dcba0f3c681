format: 1
id: OPENCODE2-ERROR-2
summary: A prompt with no text gives 400, and the session still works.
level: must
rests-on: The OpenAPI document at /openapi.json, session.prompt
harm: A host retries a call that can never succeed.
after: serving
broken-by:
  on: { provider: { status: 400 } }
  do: { set: { /status: 500 } }
steps:
  - open
  - http: { post: "/api/session/${session}/prompt", json: {} }
    ok: { status: 400 }
  - prompt
  - ended
