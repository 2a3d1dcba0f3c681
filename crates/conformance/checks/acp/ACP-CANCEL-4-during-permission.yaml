format: 1
id: ACP-CANCEL-4
summary: A turn cancelled while it asks permission ends as `cancelled`.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Stop leaves the thread busy, or shows the user an error.
covers: [ACP-CANCEL-001]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: { stopReason: end_turn } } }
steps:
  - begin-asking
  - cancel-the-question
  - expect: { result: prompt, ok: { stopReason: cancelled } }
