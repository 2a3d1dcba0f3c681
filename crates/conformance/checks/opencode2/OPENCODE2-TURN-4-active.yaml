format: 1
id: OPENCODE2-TURN-4
summary: A session is listed as active during its execution, and not afterwards.
level: must
rests-on: The OpenAPI document at /openapi.json, session.active
harm: A host that reconnects cannot tell whether the turn is over.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /active } } }
  do: { set: { /body/data: {} } }
steps:
  - open
  - begin: { acts: [stall, { say: Done }] }
  - http: { get: /api/session/active }
    ok: { body: { data: { "${session}": $any } } }
  - model: { go: true }
  - ended
  - wait: 300ms
  - http: { get: /api/session/active }
    ok: { body: { data: { "${session}": $absent } } }
