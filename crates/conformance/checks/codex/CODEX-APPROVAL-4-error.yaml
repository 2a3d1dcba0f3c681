format: 1
id: CODEX-APPROVAL-4
summary: An error in answer to an approval request does not count as consent, and the turn ends.
level: should
rests-on: Hosts that answer requests they do not know with an error
harm: A command runs that nobody approved, or the thread stays busy for good.
after: connected
broken-by: { on: { answer-to: { method: item/commandExecution/requestApproval } }, do: { patch: { error: null, result: { decision: accept } } } }
steps:
  - begin-asking
  - answer: { callback: item/commandExecution/requestApproval, error: { code: -32601, message: Method not found } }
  - ends: { status: $any }
  - never: { notice: { method: item/completed, params: { item: { id: $asked.itemId, status: completed } } } }
  - expect: { file: workspace/touched, exists: false }
