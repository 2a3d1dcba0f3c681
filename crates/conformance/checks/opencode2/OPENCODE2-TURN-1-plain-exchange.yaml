format: 1
id: OPENCODE2-TURN-1
summary: The server makes a session, takes a prompt and reports the end of its execution.
level: must
rests-on: The OpenAPI document at /openapi.json, session.create, session.prompt and event.subscribe
harm: No turn with this server ends well.
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { answer: { status: 500, body: {} } }
steps:
  - launch
  - open
  - prompt
  - assume:
      event: [{ model.request: $any }, { notice: { method: session.execution.succeeded } }, { exit: $any }]
      else: the server neither answered nor asked the fake model; --profile or --env can point it there
  - expect: { order: [{ notice: { method: session.execution.succeeded, params: { data: { sessionID: $session } } } }] }
