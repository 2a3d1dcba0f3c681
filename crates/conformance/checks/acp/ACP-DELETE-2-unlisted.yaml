format: 1
id: ACP-DELETE-2
summary: A deleted session is no longer listed.
level: must
rests-on: ACP v1, Session Delete, "Semantics"
harm: A deleted thread comes back.
covers: [ACP-DELETE-003]
after: connected
broken-by: { on: { host: { method: session/delete } }, do: { set: { /params/sessionId: other } } }
steps:
  - needs-session-capability: delete
  - listed-session: deleted
  - delete
  - call: { session/list: { cwd: "${root}/deleted" } }
    ok: { sessions: { $not: { $contains: { sessionId: $session } } } }
