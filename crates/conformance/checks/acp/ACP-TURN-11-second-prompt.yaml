format: 1
id: ACP-TURN-11
summary: A prompt sent during a turn and the prompt before it are both answered.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: A message typed ahead is lost, or the thread shows as busy for good.
after: connected
broken-by: { on: { reply-to: { params: { prompt: [ { text: And this } ] } } }, do: drop }
steps:
  - new-session
  - begin: { acts: [ stall, { say: Done } ] }
  - model: { otherwise: { say: OK } }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: And this } ] }, as: second }
  - wait: 200ms
  - model: { go: true }
  - answered: prompt
  - answered: second
