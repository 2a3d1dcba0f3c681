# Marking one message as given up also took the one that had just started out of the record.
format: 1
id: REG-queue-23
summary: A message leaves the queue's record only once the caller has heard that it started.
best-effort: true
given:
  scripts: { opencode: { lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-streamed }
  - tell: { stream: close, to: opencode }
  - prompt: { session: queue-a, text: task-refused }
  - interrupt: { session: queue-a }
