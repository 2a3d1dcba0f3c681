format: 1
id: OPENCODE-PERMISSION-2
summary: Refusing a permission fails the tool call, and the session goes idle.
level: must
rests-on: The OpenAPI document at /doc, permission.reply
harm: The agent does what the user refused.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /reply } } }
  do: { set: { /body/reply: once } }
steps:
  - open
  - begin-asking
  - decide: reject
  - history: { $contains: { parts: { $contains: { type: tool, state: { status: error } } } } }
