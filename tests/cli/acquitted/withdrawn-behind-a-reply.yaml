# A request is withdrawn while notifications are held back for a reply that never comes.
format: 1
id: withdrawn-behind-a-reply
seed: 0
best-effort: true
given:
  settings: { sessions: { reply_timeout: 12s } }
steps:
  - programs: { codex: [puppet] }
  - open-session: { session: chat-puppet-sessions-34, provider: codex, as: sessions-35 }
  - reply: { from: codex, request: { method: turn/start }, result: {} }
  - send: { json: { id: 25, method: item/tool/call }, from: codex }
  - reply: { from: codex, request: { method: turn/steer }, result: {} }
  - send: { json: { method: serverRequest/resolved, params: { requestId: 25 } }, from: codex }
  - fault: { by: runtime, before: signal, do: power-loss }
  - reply: { from: codex, request: { method: turn/start }, error: {} }
