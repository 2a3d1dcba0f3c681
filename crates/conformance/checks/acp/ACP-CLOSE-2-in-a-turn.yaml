format: 1
id: ACP-CLOSE-2
summary: Closing a session ends its turn as `cancelled`.
level: must
rests-on: ACP v1, Session Setup, "Closing a Session"
harm: The prompt of a closed thread waits for ever, or ends in an error.
covers: [ACP-CLOSE-002]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: { stopReason: end_turn } } }
steps:
  - needs-session-capability: close
  - new-session
  - begin: { acts: [stall] }
  - call: { session/close: { sessionId: $session } }
  - expect: { result: prompt, ok: { stopReason: cancelled } }
