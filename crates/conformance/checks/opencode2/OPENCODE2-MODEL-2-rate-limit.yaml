format: 1
id: OPENCODE2-MODEL-2
summary: A rate limit is reported as a retry, and the execution then succeeds.
level: should
rests-on: Hosts that show why a turn is slow
harm: The session looks frozen while it waits.
after: serving
broken-by:
  on: { provider: { event: { type: session.retry.scheduled } } }
  do: drop
steps:
  - open
  - allow-backoff
  - begin: { acts: [{ fail: { status: 429, times: 1 } }, { say: At last }] }
  - ended
  - assert: { events: { notice: { method: session.retry.scheduled, params: { data: { sessionID: $session } } } }, is: { $len: 1 } }
