format: 1
id: ACP-CHILD-13
summary: Closing or deleting a child does not succeed.
level: should
rests-on: A draft of ACP v1, Subagents. A client may not ask for either
harm: The host believes that a child is gone while it runs on.
covers: [ACP-SUBAGENT-019]
after: full-tour
broken-by: { on: { reply-to: { method: session/close } }, do: { patch: { error: null, result: {} } } }
steps:
  - needs-session-capability: close
  - needs-children
  - assert:
      events: { notice: { params: { update: { sessionUpdate: subagent_update, sessionId: { $save: child } } } } }
      is: $any
  - { call: { session/close: { sessionId: $child } }, error: { code: { $type: number } } }
  - when:
      value: $agent
      is: { agentCapabilities: { sessionCapabilities: { delete: { $type: object } } } }
      steps: [ { call: { session/delete: { sessionId: $child } }, error: { code: { $type: number } } } ]
