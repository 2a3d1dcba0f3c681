format: 1
id: ACP-PERMISSION-1
summary: A tool call that the user allows is carried out, and not before.
level: must
rests-on: ACP v1, Tool Calls, "Requesting Permission"
harm: The user's choice has no effect.
after: connected
broken-by:
  on: { answer-to: { method: session/request_permission } }
  do: { set: { /result/outcome/optionId: reject } }
steps:
  - begin-asking
  - assert: { value: $asked, is: { sessionId: $session } }
  - expect: { file: workspace/touched, exists: false }
  - choose: allow_once
  - expect: { result: prompt, ok: { stopReason: end_turn } }
  - expect: { file: workspace/touched }
