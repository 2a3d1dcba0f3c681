format: 1
id: ACP-CANCEL-2
summary: A turn cancelled while text streams ends as `cancelled`.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: A stopped reply is shown as complete, or as an error.
covers: [ACP-CANCEL-001]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: { stopReason: end_turn } } }
steps:
  - cancel-while-streaming
  - expect: { result: prompt, ok: { stopReason: cancelled } }
