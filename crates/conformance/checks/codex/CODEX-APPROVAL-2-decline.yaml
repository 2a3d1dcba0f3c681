format: 1
id: CODEX-APPROVAL-2
summary: A command that is declined does not run, and the turn goes on.
level: must
rests-on: The app-server schema, CommandExecutionRequestApprovalResponse
harm: A command runs that the user refused.
after: connected
broken-by: { on: { answer-to: { method: item/commandExecution/requestApproval } }, do: { set: { /result/decision: accept } } }
steps:
  - begin-asking
  - decide: decline
  - command-ends: declined
  - ends
  - expect: { file: workspace/touched, exists: false }
