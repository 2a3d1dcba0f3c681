format: 1
id: OPENCODE2-INTERRUPT-4
summary: An interrupt ends an execution that waits for permission.
level: must
rests-on: The OpenAPI document at /openapi.json, session.interrupt
harm: Stop does nothing while a dialog is open.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.interrupted } } }
  do: { set: { /event/type: session.execution.succeeded } }
steps:
  - open
  - begin-asking
  - interrupt
  - ended: { as: session.execution.interrupted }
