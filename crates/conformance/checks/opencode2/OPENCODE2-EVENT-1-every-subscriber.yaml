format: 1
id: OPENCODE2-EVENT-1
summary: Each subscriber is greeted and gets the events, also after another has left.
level: must
rests-on: The OpenAPI document at /openapi.json, event.subscribe
harm: A second window, or a host that reconnected, shows a frozen session.
after: serving
broken-by:
  on: { provider: { event: { type: session.created } } }
  do: drop
  nth: 2
steps:
  - listen: { as: first }
  - listen: { as: second }
  - new-session
  - for-each:
      value: [first, second]
      var: listener
      steps:
        - expect: { event: { notice: { method: session.created, params: { data: { sessionID: $session } } }, actor: $listener } }
  - unsubscribe: first
  - new-session: { as: later }
  - expect: { event: { notice: { method: session.created, params: { data: { sessionID: $later } } }, actor: second } }
