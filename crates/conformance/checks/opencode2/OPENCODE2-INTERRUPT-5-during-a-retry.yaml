format: 1
id: OPENCODE2-INTERRUPT-5
summary: An interrupt ends an execution that waits to try the model again.
level: must
rests-on: The OpenAPI document at /openapi.json, session.interrupt
harm: The user cannot get out of a rate limit.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.interrupted } } }
  do: { set: { /event/type: session.execution.succeeded } }
steps:
  - open
  - begin: { acts: [{ fail: { status: 429, retry-after: 60s } }] }
  - require:
      event:
        - notice: { method: { $or: [session.retry.scheduled, session.execution.failed] }, params: { data: { sessionID: $session } } }
      is: { method: session.retry.scheduled }
      else: the server does not retry
  - interrupt
  - ended: { as: session.execution.interrupted }
