format: 1
id: CODEX-APPROVAL-1
summary: A command that is accepted is run, and not before.
level: must
rests-on: The app-server README, "Command execution approvals"
harm: The user's choice has no effect.
after: connected
broken-by: { on: { answer-to: { method: item/commandExecution/requestApproval } }, do: { set: { /result/decision: decline } } }
steps:
  - begin-asking
  - assert: { value: $asked, is: { threadId: $thread, turnId: $turn } }
  - expect: { file: workspace/touched, exists: false }
  - decide: accept
  - command-ends: { $or: [completed, failed] }
  - ends
