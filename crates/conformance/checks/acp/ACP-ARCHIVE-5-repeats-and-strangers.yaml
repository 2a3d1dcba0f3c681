format: 1
id: ACP-ARCHIVE-5
summary: Archiving and unarchiving can be repeated, but fail for a session that does not exist.
level: should
rests-on: A draft of ACP v1, Session List
harm: A retry shows an error, or a lost thread seems safe.
covers: [ACP-ARCHIVE-005]
after: connected
broken-by: { on: { reply-to: { method: session/archive } }, do: { patch: { error: null, result: {} } } }
steps:
  - needs-session-capability: archive
  - new-session
  - turn
  - call: { session/unarchive: { sessionId: $session } }
  - call: { session/archive: { sessionId: $session } }
  - call: { session/archive: { sessionId: $session } }
  - { call: { session/archive: { sessionId: $unknown } }, error: { code: { $type: number } } }
  - { call: { session/unarchive: { sessionId: $unknown } }, error: { code: { $type: number } } }
