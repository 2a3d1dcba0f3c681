format: 1
id: ACP-CLIENT-7
summary: A client that did not ask for child sessions gets none.
level: must
rests-on: The ACP v1 schema, SubagentCapabilities
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-007]
after: plain-tour
broken-by: { on: { host: { method: initialize } }, do: { set: { /params/clientCapabilities: { subagents: {} } } } }
steps:
  - never:
      notice:
        params: { update: { sessionUpdate: { $or: [subagent_update, session_message, session_message_chunk] } } }
  - never: { notice: { params: { update: { content: { $contains: { type: session } } } } } }
  - never: { callback: { params: { toolCall: { content: { $contains: { type: session } } } } } }
  - needs-tool-call
