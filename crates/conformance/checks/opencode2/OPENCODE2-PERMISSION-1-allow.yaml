format: 1
id: OPENCODE2-PERMISSION-1
summary: An open permission request is listed, and allowing it lets the turn finish.
level: must
rests-on: The OpenAPI document at /openapi.json, session.permission.list and session.permission.reply
harm: A host that missed the event never learns what the turn waits for.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /permission } } }
  do: { set: { /body/data: [] } }
steps:
  - open
  - begin-asking
  - http: { get: "/api/session/${session}/permission" }
    ok: { body: { data: { $contains: { id: $request } } } }
  - decide: once
  - expect: { order: [{ notice: { method: session.execution.succeeded, params: { data: { sessionID: $session } } } }] }
  - history: { $contains: { content: { $contains: { type: tool, state: { status: completed } } } } }
