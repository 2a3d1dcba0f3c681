format: 1
id: OPENCODE-TURN-5
summary: The status call lists a session as busy during its turn, and not afterwards.
level: must
rests-on: The OpenAPI document at /doc, session.status
harm: A host that reconnects cannot tell whether the turn is over.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /session/status } } }
  do: { set: { /body: {} } }
steps:
  - open
  - begin: { acts: [stall, { say: Done }] }
  - http: { get: /session/status }
    ok: { body: { "${session}": { type: busy } } }
  - model: { go: true }
  - idle
  - wait: 100ms
  - http: { get: /session/status }
    ok: { body: { "${session}": { $or: [$absent, { type: idle }] } } }
