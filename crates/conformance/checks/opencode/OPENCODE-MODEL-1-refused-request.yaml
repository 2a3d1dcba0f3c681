format: 1
id: OPENCODE-MODEL-1
summary: A request that the model refuses is reported as an error, and the session goes idle.
level: must
rests-on: The OpenAPI document at /doc, session.error and session.idle
harm: The session stays busy for good, or the failure looks like an empty answer.
after: serving
broken-by:
  on: { provider: { event: { type: session.idle } } }
  do: drop
steps:
  - open
  - begin: { acts: [{ fail: 400 }] }
  - expect:
      event:
        - notice: { method: session.error, params: { properties: { sessionID: $session, error: { name: $any } } } }
        - notice: { method: message.updated, params: { properties: { info: { sessionID: $session, error: { name: $any } } } } }
  - idle
