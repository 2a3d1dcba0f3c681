# The caller interrupted again while the proxy was still trying the abort for its first interrupt.
format: 1
id: interrupt-joins-earlier-tries
seed: 0
best-effort: true
given:
  scripts: { opencode: { lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-delegating }
  - interrupt: { session: queue-a }
  - tell: { call: abort, do: lose-answer, times: 4, to: opencode }
  - wait: 1ms
  - interrupt: { session: queue-a }
  - wait: 500ms
