format: 1
id: OPENCODE2-EVENT-3
summary: A subscriber who names types gets only those.
level: must
rests-on: The OpenAPI document at /openapi.json, event.subscribe
harm: A host that asked for little is flooded.
after: serving
broken-by:
  on: { host: { method: GET, path: /api/event } }
  do: { set: { /query: "" } }
steps:
  - subscribe: { path: "/api/event?types=session.execution.succeeded", as: picky }
  - expect: { event: { notice: { method: server.connected }, actor: picky } }
  - new-session
  - prompt
  - ended
  - never: { event: { notice: { method: session.execution.started } } }
