format: 1
id: OPENCODE-SESSION-3
summary: Deleting a session removes it, and announces that.
level: must
rests-on: The OpenAPI document at /doc, session.delete and session.deleted
harm: A host keeps timers and queues for sessions that are gone.
after: serving
broken-by:
  on: { provider: { event: { type: session.deleted } } }
  do: drop
steps:
  - open
  - http: { delete: "/session/${session}" }
    ok: { status: 200 }
  - expect: { event: { notice: { method: session.deleted, params: { properties: { info: { id: $session } } } } } }
  - http: { get: "/session/${session}" }
    ok: { status: 404 }
