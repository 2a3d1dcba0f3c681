format: 1
id: ACP-SESSION-1
summary: Two new sessions have different ids.
level: must
rests-on: ACP v1, Session Setup, "Creating a Session"
harm: Two conversations run into one.
covers: [ACP-SESSION-002]
after: connected
broken-by: { on: { reply-to: { method: session/new } }, do: { patch: { result: { sessionId: same } } } }
steps:
  - new-session: { as: one }
  - new-session: { as: two }
  - assert: { value: $two, is: { $not: $one } }
