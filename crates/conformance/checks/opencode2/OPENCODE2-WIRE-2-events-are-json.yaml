format: 1
id: OPENCODE2-WIRE-2
summary: Every event's data is JSON, in every check.
level: must
rests-on: The OpenAPI document at /openapi.json, event.subscribe
harm: The host's event loop throws, and the session freezes.
after: serving
everywhere: { violation: { rule: json } }
broken-by:
  on: { provider: { event: { type: session.step.ended } } }
  do: { raw: "data: not JSON\n\n" }
steps:
  - open
  - prompt
  - ended
