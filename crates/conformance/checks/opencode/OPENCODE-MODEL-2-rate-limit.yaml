format: 1
id: OPENCODE-MODEL-2
summary: A rate limit is reported as a retry, and the turn then finishes.
level: should
rests-on: The OpenAPI document at /doc, the retry status
harm: The session looks frozen while it waits.
after: serving
broken-by:
  on: { provider: { event: { type: session.status, properties: { status: { type: retry } } } } }
  do: drop
steps:
  - open
  - begin: { acts: [{ fail: { status: 429, times: 1 } }, { say: At last }] }
  - expect: { event: { notice: { params: { properties: { sessionID: $session, status: { type: retry } } } } } }
  - allow-backoff
  - answered
