format: 1
id: ACP-CANCEL-3
summary: No text or tool update follows the response to a cancelled prompt.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Text of the stopped turn appears in the next one.
covers: [ACP-CANCEL-002]
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  do:
    - forward
    - to-host:
        jsonrpc: "2.0"
        method: session/update
        params:
          sessionId: { $request: /params/sessionId }
          update: { sessionUpdate: agent_message_chunk, content: { type: text, text: late } }
steps:
  - cancel-while-streaming
  - expect: { event: { reply: { id: prompt } }, as: ended }
  - never: { event: { notice: { params: { sessionId: $session, update: $conversation } } }, since: ended, for: 300ms }
