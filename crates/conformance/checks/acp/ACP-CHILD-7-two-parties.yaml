format: 1
id: ACP-CHILD-7
summary: A message between sessions has a sender that is not its recipient.
level: should
rests-on: A draft of ACP v1, Subagents
harm: The host cannot tell whether the message came or went.
covers: [ACP-SUBAGENT-007]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: session_message } } } }
  do: { set: { /params/update/senderSessionId: { $at: /params/update/recipientSessionId } } }
steps:
  - for-each-addressed-message:
      - assert: { value: $message.update.senderSessionId, is: { $not: $message.update.recipientSessionId } }
