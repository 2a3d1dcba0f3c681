format: 1
id: ACP-CHILD-5
summary: A child keeps its parent.
level: must
rests-on: 'The ACP v1 schema, SubagentUpdate: later updates do not change ownership'
harm: The child shows in two places, or its end is never seen.
covers: [ACP-SUBAGENT-005]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: subagent_update } } } }
  nth: 2
  do: { set: { /params/sessionId: other } }
steps:
  - needs-children
  - for-each:
      events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
      take: /params
      var: sent
      steps:
        - assert:
            events:
              notice: { params: { update: { sessionUpdate: subagent_update, sessionId: $sent.update.sessionId } } }
            take: /params/sessionId
            is: { $each: $sent.sessionId }
