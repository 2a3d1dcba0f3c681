format: 1
id: OPENCODE2-INTERRUPT-1
summary: An interrupt says that it found an execution, which then ends as interrupted.
level: must
rests-on: The OpenAPI document at /openapi.json, session.interrupt
harm: A stopped reply is shown as complete, or the session stays busy.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.interrupted } } }
  do: { set: { /event/type: session.execution.succeeded } }
steps:
  - open
  - begin: { acts: [{ say: Half a }, stall] }
  - interrupt
  - ended: { as: session.execution.interrupted }
