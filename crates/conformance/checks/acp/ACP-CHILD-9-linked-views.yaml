format: 1
id: ACP-CHILD-9
summary: The two views of one message name each other.
level: should
rests-on: A draft of ACP v1, Subagents
harm: Following the link and coming back ends at another message.
covers: [ACP-SUBAGENT-009]
after: full-tour
broken-by:
  on: { provider: { params: { update: { senderMessageId: $any } } } }
  do: { set: { /params/update/senderMessageId: other } }
steps:
  - require:
      events: &outgoing
        notice: { params: { update: { sessionUpdate: session_message, recipientMessageId: { $type: string } } } }
      is: { $len: { $gt: 0 } }
      else: no message named its other view
  - for-each:
      events: *outgoing
      take: /params
      var: sent
      steps:
        - assert:
            events:
              notice:
                params:
                  sessionId: { $not: $sent.sessionId }
                  update: { messageId: $sent.update.recipientMessageId, senderMessageId: { $type: string } }
            take: /params/update/senderMessageId
            is: { $each: $sent.update.messageId }
