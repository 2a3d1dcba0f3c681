format: 1
id: OPENCODE-ERROR-2
summary: A prompt with no parts field gives 400, and the session still works.
level: must
rests-on: The OpenAPI document at /doc, session.prompt_async
harm: A host retries a call that can never succeed.
after: serving
broken-by:
  on: { provider: { status: 400 } }
  do: { set: { /status: 500 } }
steps:
  - open
  - http: { post: "/session/${session}/prompt_async", json: {} }
    ok: { status: 400 }
  - prompt
  - idle
