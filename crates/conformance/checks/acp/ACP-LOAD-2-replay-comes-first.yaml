format: 1
id: ACP-LOAD-2
summary: The replay ends before the response to `session/load`.
level: must
rests-on: ACP v1, Session Setup, "Loading a Session"
harm: The host takes old messages for new ones, and its history grows with each restart.
covers: [ACP-LOAD-002]
after: plain-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: user_message_chunk } } } }
  nth: 1
  do: { hold: { until: { reply-to: { method: session/load } } } }
steps:
  - needs-load
  - require: { events: { reply: { id: load, error: $any } }, is: [], else: the agent does not load a session that is open }
  - never: { event: { notice: { params: { sessionId: $session, update: $conversation } } }, since: loaded }
