format: 1
id: OPENCODE2-COMPACT-1
summary: After a compaction, the context holds its summary, and the session goes on.
level: must
rests-on: The OpenAPI document at /openapi.json, session.compact and session.context
harm: A long session cannot be made to fit the model again.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /compact } } }
  do: { answer: { status: 500, body: {} } }
steps:
  - open
  - begin
  - ended
  - http: { post: "/api/session/${session}/compact", json: {} }
    ok: { status: 200 }
  - require:
      event: { notice: { method: { $or: [session.compaction.ended, session.compaction.failed] }, params: { data: { sessionID: $session } } } }
      is: { method: session.compaction.ended }
      else: the server did not accept the fake model's summary
  - ended
  - http: { get: "/api/session/${session}/context" }
    ok: { body: { data: { $contains: { type: compaction, status: completed } } } }
  - begin: { id: b, text: Go on }
  - ended
