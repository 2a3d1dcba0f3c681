format: 1
id: OPENCODE2-PERMISSION-2
summary: Refusing a permission fails the tool call.
level: must
rests-on: The OpenAPI document at /openapi.json, session.permission.reply
harm: The agent does what the user refused.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /reply } } }
  do: { set: { /body/decision: once } }
steps:
  - open
  - begin-asking
  - decide: reject
  - history: { $contains: { content: { $contains: { type: tool, state: { status: error } } } } }
