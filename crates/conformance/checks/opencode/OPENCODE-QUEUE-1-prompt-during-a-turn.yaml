format: 1
id: OPENCODE-QUEUE-1
summary: A prompt that is sent during a turn is answered when the step ends.
level: must
rests-on: Hosts that let the user type while the agent works
harm: The message is acknowledged and never answered.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt_async } } }
  do: { answer: { status: 204 } }
  nth: 2
steps:
  - open
  - begin: { acts: [stall, { say: First }] }
  - prompt: { id: b, text: And another thing }
  - stored: b
  - model: { otherwise: [{ say: Second }] }
  - model: { go: true }
  - answered: { id: b }
