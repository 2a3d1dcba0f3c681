format: 1
id: ACP-PERMISSION-4
summary: An error in answer to a permission request is no approval, and the turn ends.
level: should
rests-on: Hosts whose permission dialog fails or is not implemented
harm: A command runs that nobody allowed, or the thread shows as busy for good.
after: connected
broken-by:
  on: { answer-to: { method: session/request_permission } }
  do: { patch: { error: null, result: { outcome: { outcome: selected, optionId: allow } } } }
steps:
  - begin-asking
  - answer: { callback: session/request_permission, error: { code: -32603, message: The dialog failed } }
  - expect: { result: prompt }
  - expect: { file: workspace/touched, exists: false }
