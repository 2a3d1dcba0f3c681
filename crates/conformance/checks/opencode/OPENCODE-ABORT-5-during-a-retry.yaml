format: 1
id: OPENCODE-ABORT-5
summary: An abort ends a turn that waits to try the model again.
level: must
rests-on: The OpenAPI document at /doc, session.abort and the retry status
harm: The user cannot get out of a rate limit.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /abort } } }
  do: { answer: { status: 200, body: true } }
steps:
  - open
  # With a short pause the retries would run out, and end the turn by themselves.
  - begin: { acts: [{ fail: { status: 429, retry-after: 60s } }] }
  - require:
      event:
        - notice: { params: { properties: { sessionID: $session, status: { type: { $or: [retry, idle] } } } } }
      is: { params: { properties: { status: { type: retry } } } }
      else: the server does not retry
  - abort
  - idle
