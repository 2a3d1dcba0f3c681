format: 1
id: OPENCODE-ABORT-4
summary: An abort ends a turn that waits for permission.
level: must
rests-on: The OpenAPI document at /doc, session.abort
harm: Stop does nothing while a dialog is open.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /abort } } }
  do: { answer: { status: 200, body: true } }
steps:
  - open
  - begin-asking
  - abort
  - idle
