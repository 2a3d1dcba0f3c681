format: 1
id: OPENCODE-SESSION-3
summary: Deleting a session announces it, and its children go with it.
level: must
rests-on: The OpenAPI document at /doc, session.delete
harm: A host keeps timers and queues for sessions that are gone.
after: serving
broken-by:
  on: { provider: { event: { type: session.deleted } } }
  do: drop
steps:
  - open
  - http: { post: /session, json: { parentID: $session } }
    ok: { body: { id: { $save: child }, parentID: $session } }
  - http: { delete: "/session/${session}" }
    ok: { status: 200 }
  - expect: { event: { notice: { method: session.deleted, params: { properties: { info: { id: $session } } } } } }
  - http: { get: "/session/${child}" }
    ok: { status: 404 }
