# A withdrawn message is answered while the stream is cut, and the next turn has begun.
format: 1
id: withdrawn-and-answered-in-a-gap
seed: 0
best-effort: true
given:
  scripts: { opencode: { lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-overflowing }
  - interrupt: { session: queue-a }
  - tell: { stream: cut, to: opencode }
  - prompt: { session: queue-a, text: task-verbose }
