format: 1
id: ACP-DELETE-1
summary: A session can be deleted where that is offered.
level: must
rests-on: ACP v1, Session Delete
harm: The user cannot remove a thread.
covers: [ACP-DELETE-001]
after: connected
broken-by:
  on: { reply-to: { method: session/delete } }
  do: { patch: { result: null, error: { code: -32603, message: Failed } } }
steps:
  - needs-session-capability: delete
  - new-session
  - turn
  - delete
