format: 1
id: ACP-MODEL-4
summary: A reply that the token limit keeps cutting short does not end as `end_turn`.
level: should
rests-on: ACP v1, Prompt Turn, "Stop Reasons"
harm: Half an answer is shown as the whole.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { patch: { result: { stopReason: end_turn } } } }
steps:
  - new-session
  - uses-model
  # Also for any request by which the agent asks the model to go on.
  - model: { otherwise: [ { say: The first half }, { stop: max-tokens } ] }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Write at length } ] }, as: prompt }
  - assert: { event: { reply: { id: prompt } }, is: { $not: { result: { stopReason: end_turn } } } }
