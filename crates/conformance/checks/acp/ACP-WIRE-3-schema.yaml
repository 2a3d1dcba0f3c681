format: 1
id: ACP-WIRE-3
summary: Every message fits the published schema, in every check.
level: must
# A field that the stable schema lacks is let through if it is used as the unstable one has it.
rests-on: The ACP v1 schema, and Extensibility, which reserves the names of all other fields
harm: A host built on a typed SDK rejects the message, so a request fails or an update is lost.
covers: [ACP-SCHEMA-001, ACP-PROMPT-002]
after: plain-tour
everywhere: { violation: { rule: schema } }
broken-by:
  on: { provider: { params: { update: { sessionUpdate: agent_message_chunk } } } }
  do: { remove: /params/update/content }
