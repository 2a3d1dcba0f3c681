format: 1
id: ACP-CLOSE-1
summary: An idle session can be closed where that is offered.
level: must
rests-on: ACP v1, Session Setup, "Closing a Session"
harm: A host cannot free a thread's resources.
covers: [ACP-CLOSE-001]
after: connected
broken-by:
  on: { reply-to: { method: session/close } }
  do: { patch: { result: null, error: { code: -32603, message: Failed } } }
steps:
  - needs-session-capability: close
  - new-session
  - call: { session/close: { sessionId: $session } }
