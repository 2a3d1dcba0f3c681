format: 1
id: CODEX-INIT-1
summary: The reply to `initialize` names the server and its home.
level: must
rests-on: The app-server schema, InitializeResponse
harm: A host cannot tell which version it drives, or where its rollouts are.
alone: true
broken-by: { on: { reply-to: { method: initialize } }, do: { remove: /result/userAgent } }
steps:
  - launch
  - call: { initialize: { clientInfo: { name: sessim, version: "1" } } }
    ok: { userAgent: { $type: string }, codexHome: { $starts: / } }
