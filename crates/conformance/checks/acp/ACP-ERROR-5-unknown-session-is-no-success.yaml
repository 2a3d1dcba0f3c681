format: 1
id: ACP-ERROR-5
summary: A prompt for a session that does not exist does not end as `end_turn`.
level: should
rests-on: Hosts that keep session ids longer than the agent keeps sessions
harm: The host believes that the turn ran, in the conversation that the user sees.
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  do: { patch: { error: null, result: { stopReason: end_turn } } }
steps:
  - call: { session/prompt: { sessionId: $unknown, prompt: [ { type: text, text: Anyone there } ] }, as: prompt }
  - expect: { result: prompt, is: { $not: { stopReason: end_turn } } }
