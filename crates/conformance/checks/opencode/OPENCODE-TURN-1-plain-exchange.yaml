format: 1
id: OPENCODE-TURN-1
summary: The server makes a session, takes a prompt and reports the session idle.
level: must
rests-on: The OpenAPI document at /doc, session.create, session.prompt_async and event.subscribe
harm: No turn with this server ends well.
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt_async } } }
  do: { answer: { status: 500, body: {} } }
steps:
  - launch
  - open
  - prompt
  - assume:
      event: [{ model.request: $any }, { notice: { method: session.idle } }, { exit: $any }]
      else: the server neither answered nor asked the fake model; --profile or --env can point it there
  - expect: { order: [{ notice: { method: session.idle, params: { properties: { sessionID: $session } } } }] }
