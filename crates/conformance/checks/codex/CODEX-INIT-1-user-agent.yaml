format: 1
id: CODEX-INIT-1
summary: The reply to `initialize` names the server.
level: must
rests-on: The app-server README, "Initialization"
harm: A host cannot tell which version it drives.
alone: true
broken-by: { on: { reply-to: { method: initialize } }, do: { remove: /result/userAgent } }
steps:
  - launch
  - call: { initialize: { clientInfo: { name: sessim, version: "1" } } }
    ok: { userAgent: { $type: string } }
