format: 1
id: ACP-CHILD-8
summary: A message between sessions is reported in its sender's or its recipient's transcript.
level: should
rests-on: A draft of ACP v1, Subagents
harm: The message shows in a thread that had no part in it.
covers: [ACP-SUBAGENT-008]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: session_message } } } }
  do: { set: { /params/sessionId: other } }
steps:
  - for-each-addressed-message:
      - assert:
          value: $message.sessionId
          is: { $or: [ $message.update.senderSessionId, $message.update.recipientSessionId ] }
