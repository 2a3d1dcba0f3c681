format: 1
id: CLAUDE-TURN-3
summary: The result and the assistant message both hold the model's whole text.
level: must
rests-on: The Agent SDK's reference, SDKAssistantMessage and SDKResultMessage
harm: The user sees part of the reply, or garbled text.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { result: Grüße } } }
steps:
  - begin: { acts: [{ stream: { text: &text "Grüße,\u2028世界 🌍", chunk: 2 } }] }
  - ends: { result: *text }
  - expect: { events: { frame: { json: { type: assistant, message: { content: { $contains: { text: *text } } } } } }, count: 1 }
