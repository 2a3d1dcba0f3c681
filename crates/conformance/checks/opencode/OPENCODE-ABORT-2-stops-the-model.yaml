format: 1
id: OPENCODE-ABORT-2
summary: An abort ends the request to the model.
level: should
rests-on: The OpenAPI document at /doc, session.abort
harm: The user pays for tokens that nobody reads.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /abort } } }
  do: { answer: { status: 200, body: true } }
steps:
  - open
  - begin: { text: Wait here, acts: [{ say: Half a }, stall] }
  - abort
  - expect: { event: { model.abandoned: { prompt: { $contains: Wait here } } } }
