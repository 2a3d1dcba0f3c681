format: 1
id: CLAUDE-TURN-5
summary: A prompt that is sent during a turn reaches the model, and is answered.
level: must
rests-on: 'The Agent SDK''s reference, SDKUserMessage: each one submits a prompt'
harm: The second message vanishes.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, nth: 2, do: drop }
steps:
  - begin: { acts: [{ say: First }, { wait: 300ms }] }
  - model: { otherwise: { say: Second } }
  - say: One more thing
  - expect: { event: { frame: { json: { type: result, result: { $contains: Second } } } } }
  - heard: { text: One more thing }
