format: 1
id: OPENCODE2-ERROR-1
summary: Reading or prompting a session that does not exist gives 404.
level: must
rests-on: The OpenAPI document at /openapi.json, session.get and session.prompt
harm: A host waits for the answer to a message that went nowhere.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { answer: { status: 200, body: {} } }
steps:
  - http: { get: /api/session/ses_unknown }
    ok: { status: 404 }
  - http: { post: /api/session/ses_unknown/prompt, json: { text: Hello } }
    ok: { status: 404 }
