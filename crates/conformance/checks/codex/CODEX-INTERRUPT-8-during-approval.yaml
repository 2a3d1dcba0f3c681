format: 1
id: CODEX-INTERRUPT-8
summary: A turn that waits for an approval can be interrupted, and the request is withdrawn.
level: must
rests-on: 'The app-server README, "Command execution approvals": `serverRequest/resolved`'
harm: Stop does nothing until the user answers a dialog, or the dialog outlives its turn.
after: connected
broken-by: { on: { provider: { method: serverRequest/resolved } }, do: drop }
steps:
  - begin-asking
  - interrupt
  - ends: { status: interrupted }
  - expect: { event: { notice: { method: serverRequest/resolved, params: { requestId: $request } } } }
  - expect: { file: workspace/touched, exists: false }
