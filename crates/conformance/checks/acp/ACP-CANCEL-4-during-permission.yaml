format: 1
id: ACP-CANCEL-4
summary: A turn cancelled while it asks permission ends as `cancelled`, and the tool does not run.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Stop leaves the thread busy, or runs the very command that the user was stopping.
covers: [ACP-CANCEL-001]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: { stopReason: end_turn } } }
steps:
  - begin-asking
  - notify: { session/cancel: { sessionId: $session } }
  - reply: { callback: session/request_permission, result: { outcome: { outcome: cancelled } } }
  - expect: { result: prompt, ok: { stopReason: cancelled } }
  - expect: { file: workspace/touched, exists: false }
