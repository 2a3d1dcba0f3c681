format: 1
id: OPENCODE-PERMISSION-1
summary: An open permission request is listed, and allowing it lets the turn finish.
level: must
rests-on: The OpenAPI document at /doc, permission.list and permission.reply
harm: A host that missed the event never learns what the turn waits for.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /permission } } }
  do: { set: { /body: [] } }
steps:
  - open
  - begin-asking
  - http: { get: /permission }
    ok: { body: { $contains: { id: $request, sessionID: $session } } }
  - decide: once
  - answered
  - history: { $contains: { parts: { $contains: { type: tool, state: { status: completed } } } } }
