format: 1
id: ACP-CHILD-1
summary: A child session is announced before anything is sent in its name.
level: must
rests-on: 'The ACP v1 schema, SubagentUpdate: a child is announced before any of its traffic'
harm: The host drops the child's updates and never answers its permission requests, so the turn hangs.
covers: [ACP-SUBAGENT-001]
after: full-tour
broken-by: { on: { provider: { params: { update: { sessionUpdate: subagent_update } } } }, nth: 1, do: drop }
steps:
  - require:
      events: &strangers
        - { notice: { params: { sessionId: { $and: [ $any, { $not: $session } ] } } } }
        - { callback: { params: { sessionId: { $and: [ $any, { $not: $session } ] } } } }
      is: { $len: { $gt: 0 } }
      else: the agent showed no child session
  - for-each:
      events: *strangers
      before: live-ended
      take: /params/sessionId
      var: child
      steps: [ { is-known: start } ]
  - for-each:
      events: *strangers
      since: live-ended
      take: /params/sessionId
      var: child
      steps: [ { is-known: live-ended } ]
  - for-each:
      value: [senderSessionId, recipientSessionId]
      var: key
      steps:
        - for-each:
            events: { notice: { params: { update: { sessionUpdate: session_message, "${key}": { $type: string } } } } }
            before: live-ended
            take: /params/update/${key}
            var: child
            steps: [ { is-known: start } ]
