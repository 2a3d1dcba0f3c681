format: 1
id: ACP-ARCHIVE-3
summary: Archiving moves a session to the archived list, and unarchiving moves it back.
level: should
rests-on: A draft of ACP v1, Session List
harm: An archived thread stays in view, or cannot be brought back.
covers: [ACP-ARCHIVE-003]
after: connected
broken-by: { on: { host: { method: session/unarchive } }, do: { patch: { method: session/archive } } }
steps:
  - needs-session-capability: archive
  - listed-session: moved
  - call: { session/archive: { sessionId: $session } }
  - { call: { session/list: { cwd: "${root}/moved" } }, ok: { sessions: [] } }
  - { call: { session/list: { cwd: "${root}/moved", archived: only } }, ok: { sessions: [ { sessionId: $session } ] } }
  - call: { session/unarchive: { sessionId: $session } }
  - { call: { session/list: { cwd: "${root}/moved" } }, ok: { sessions: [ { sessionId: $session } ] } }
  - { call: { session/list: { cwd: "${root}/moved", archived: only } }, ok: { sessions: [] } }
