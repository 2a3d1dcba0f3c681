format: 1
id: OPENCODE2-WIRE-1
summary: Every answer fits the server's OpenAPI document, in every check.
level: must
rests-on: The OpenAPI document at /openapi.json, or that of OpenCode 2.2.5 if the server has none
harm: A host built on the typed SDK reads a field that is not there.
after: serving
everywhere: { violation: { rule: schema } }
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /prompt } } }
  do: { remove: /body/data/time }
steps:
  - open
  - prompt
  - ended
  - history: $any
  - for-each:
      value: [info, location, agent, model, provider, session, "session/${session}"]
      var: path
      steps: [{ http: { get: "/api/${path}" }, ok: { status: 200 } }]
