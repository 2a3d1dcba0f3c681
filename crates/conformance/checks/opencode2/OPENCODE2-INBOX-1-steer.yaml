format: 1
id: OPENCODE2-INBOX-1
summary: A prompt that steers a running execution reaches the model.
level: must
rests-on: The OpenAPI document at /openapi.json, session.prompt, which admits an input and schedules its execution
harm: The message is acknowledged and never answered.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { answer: { status: 200, body: {} } }
  nth: 2
steps:
  - open
  - begin: { acts: [stall, { say: First }] }
  - prompt: { id: b, text: And another thing }
  - model: { otherwise: [{ say: Second }] }
  - model: { go: true }
  - ended
  - expect: { event: { model.request: { prompt: { $contains: And another thing } } } }
