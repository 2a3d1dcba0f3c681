format: 1
id: ACP-PERMISSION-5
summary: A permission request that is answered as `cancelled` is no approval.
level: should
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Stop runs the very command that the user was stopping.
after: connected
broken-by:
  - { on: { host: { method: session/cancel } }, do: drop }
  - on: { answer-to: { method: session/request_permission } }
    do: { set: { /result/outcome: { outcome: selected, optionId: allow } } }
steps:
  - begin-asking
  - cancel-the-question
  - expect: { result: prompt }
  - expect: { file: workspace/touched, exists: false }
