format: 1
id: ACP-CHILD-3
summary: No session is announced as its own child.
level: should
rests-on: A draft of ACP v1, Subagents
harm: A host that walks the tree of sessions loops for ever.
covers: [ACP-SUBAGENT-003]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: subagent_update } } } }
  do: { set: { /params/update/sessionId: { $at: /params/sessionId } } }
steps:
  - needs-children
  - for-each:
      events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
      take: /params
      var: sent
      steps: [ { assert: { value: $sent.update.sessionId, is: { $not: $sent.sessionId } } } ]
