format: 1
id: OPENCODE2-INTERRUPT-2
summary: An interrupt ends the request to the model.
level: should
rests-on: Users who press Stop to save tokens
harm: The user pays for tokens that nobody reads.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /interrupt } } }
  do: { answer: { status: 200, body: { interrupted: true } } }
steps:
  - open
  - begin: { text: Wait here, acts: [{ say: Half a }, stall] }
  - interrupt
  - expect: { event: { model.abandoned: { prompt: { $contains: Wait here } } } }
