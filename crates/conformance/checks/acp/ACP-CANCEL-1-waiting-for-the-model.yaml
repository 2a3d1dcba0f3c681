format: 1
id: ACP-CANCEL-1
summary: A turn cancelled before the model's first word ends as `cancelled`.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Stop does nothing, or shows the user an error.
covers: [ACP-CANCEL-001]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: null, error: { code: -32603, message: Aborted } } }
steps:
  - new-session
  - begin: { acts: [stall] }
  - notify: { session/cancel: { sessionId: $session } }
  - expect: { result: prompt, ok: { stopReason: cancelled } }
