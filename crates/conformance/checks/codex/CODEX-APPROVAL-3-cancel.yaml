format: 1
id: CODEX-APPROVAL-3
summary: The decision `cancel` refuses the command and interrupts the turn.
level: must
rests-on: The app-server schema, CommandExecutionRequestApprovalResponse
harm: The agent tries another way to do what the user stopped.
after: connected
broken-by: { on: { answer-to: { method: item/commandExecution/requestApproval } }, do: { set: { /result/decision: decline } } }
steps:
  - begin-asking
  - decide: cancel
  - ends: { status: interrupted }
  - expect: { file: workspace/touched, exists: false }
