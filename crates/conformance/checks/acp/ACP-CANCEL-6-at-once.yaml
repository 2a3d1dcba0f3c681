format: 1
id: ACP-CANCEL-6
summary: A cancel that comes right behind its prompt is not lost.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: A quick Stop does nothing, and the turn runs on.
covers: [ACP-CANCEL-001]
after: connected
broken-by: { on: { host: { method: session/cancel } }, do: drop }
steps:
  - uses-model
  - new-session
  - model: { otherwise: stall }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Never mind } ] }, as: prompt }
  - notify: { session/cancel: { sessionId: $session } }
  - expect: { result: prompt, ok: { stopReason: cancelled } }
