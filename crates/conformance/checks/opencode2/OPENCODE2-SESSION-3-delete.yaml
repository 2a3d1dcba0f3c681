format: 1
id: OPENCODE2-SESSION-3
summary: Deleting a session deletes its children too.
level: must
rests-on: The OpenAPI document at /openapi.json, session.remove
harm: What the user deleted stays on the disk.
after: serving
broken-by:
  on: { host: { method: DELETE } }
  do: { answer: { status: 204 } }
steps:
  - new-session
  - http: { post: /api/session, json: { parentID: $session } }
    ok: { body: { data: { id: { $save: child }, parentID: $session } } }
  - http: { delete: "/api/session/${session}" }
    ok: { status: 204 }
  - http: { get: "/api/session/${child}" }
    ok: { status: 404 }
