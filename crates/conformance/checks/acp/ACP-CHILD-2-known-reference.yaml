format: 1
id: ACP-CHILD-2
summary: A tool call refers only to sessions that the client knows.
level: should
rests-on: A draft of ACP v1, Tool Calls
harm: The link from the tool call leads nowhere.
covers: [ACP-SUBAGENT-002]
after: full-tour
broken-by:
  on: { provider: { params: { update: { content: [ { type: session } ] } } } }
  do: { set: { /params/update/content/0/sessionId: other } }
steps:
  - require:
      events: &references
        - { notice: { params: { update: { content: { $contains: { type: session, sessionId: { $save: named } } } } } } }
        - callback: { params: { toolCall: { content: { $contains: { type: session, sessionId: { $save: named } } } } } }
      before: live-ended
      is: { $len: { $gt: 0 } }
      else: no tool call referred to a session
  - for-each:
      events: *references
      before: live-ended
      var: reference
      steps:
        - assert:
            events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
            before: reference
            take: /params/update/sessionId
            is: { $save: announced }
        - assert:
            value: { known: $announced, named: $named }
            is: { $or: [ { named: $session }, { known: { $contains: $named } } ] }
