format: 1
id: ACP-ARCHIVE-2
summary: Every listed session says whether it is archived.
level: should
rests-on: A draft of ACP v1, Session List
harm: The host cannot tell which way to offer the action.
covers: [ACP-ARCHIVE-002]
after: connected
broken-by: { on: { reply-to: { method: session/list } }, do: { remove: /result/sessions/0/archived } }
steps:
  - needs-session-capability: archive
  - listed-session: flagged
  - assert: { value: $listed, is: { sessions: { $each: { archived: false } } } }
  - call: { session/archive: { sessionId: $session } }
  - call: { session/list: { cwd: "${root}/flagged", archived: only } }
    ok: { sessions: { $each: { archived: true } } }
