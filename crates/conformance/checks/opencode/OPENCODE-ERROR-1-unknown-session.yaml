format: 1
id: OPENCODE-ERROR-1
summary: Reading or prompting a session that does not exist gives 404.
level: must
rests-on: The OpenAPI document at /doc, session.get and session.prompt_async
harm: A host waits for the answer to a message that went nowhere.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt_async } } }
  do: { answer: { status: 204 } }
steps:
  - http: { get: /session/ses_unknown }
    ok: { status: 404 }
  - http: { post: /session/ses_unknown/prompt_async, json: { parts: [{ type: text, text: Hello }] } }
    ok: { status: 404 }
