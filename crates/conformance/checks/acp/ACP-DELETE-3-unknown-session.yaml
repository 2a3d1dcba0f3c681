format: 1
id: ACP-DELETE-3
summary: Deleting a session that does not exist succeeds.
level: should
rests-on: ACP v1, Session Delete, "Semantics"
harm: A repeated delete shows the user an error.
covers: [ACP-DELETE-002]
after: connected
broken-by:
  on: { reply-to: { method: session/delete } }
  do: { patch: { result: null, error: { code: -32002, message: Not found } } }
steps:
  - needs-session-capability: delete
  - call: { session/delete: { sessionId: $unknown } }
