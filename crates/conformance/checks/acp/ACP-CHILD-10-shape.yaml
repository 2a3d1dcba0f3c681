format: 1
id: ACP-CHILD-10
summary: Updates about children fit the schema.
level: must
rests-on: The ACP v1 schema, SubagentUpdate and SessionMessage
harm: The host cannot parse the update, and the child is never shown.
covers: [ACP-SUBAGENT-015]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: subagent_update } } } }
  do: { set: { /params/update/state: running } }
steps:
  - needs-children
  - never:
      violation:
        message: { update: { sessionUpdate: { $or: [subagent_update, session_message, session_message_chunk] } } }
  - never: { violation: { message: { update: { content: { $contains: { type: session } } } } } }
