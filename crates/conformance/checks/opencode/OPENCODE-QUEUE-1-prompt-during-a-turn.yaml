format: 1
id: OPENCODE-QUEUE-1
summary: A prompt that is sent during a turn reaches the model, and is answered.
level: should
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
  - heard: { text: And another thing }
