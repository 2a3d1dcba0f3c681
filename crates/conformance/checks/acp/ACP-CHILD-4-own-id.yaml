format: 1
id: ACP-CHILD-4
summary: A session that the client created is not announced as a child.
level: should
rests-on: A draft of ACP v1, Subagents
harm: The user's thread turns into a read-only child.
covers: [ACP-SUBAGENT-004]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: subagent_update } } } }
  do:
    patch:
      params: { sessionId: { $at: /params/update/sessionId }, update: { sessionId: { $at: /params/sessionId } } }
steps:
  - needs-children
  - never:
      notice:
        params: { sessionId: { $not: $session }, update: { sessionUpdate: subagent_update, sessionId: $session } }
