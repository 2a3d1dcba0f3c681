# A snapshot showed a replay running. The stream then brought the idles of earlier runs, which ended the turn.
format: 1
id: REG-queue-22
summary: An idle does not end the turn while the stream has yet to show an answer that a snapshot has shown.
best-effort: true
given:
  settings: { queue: { start_timeout: 2s } }
  scripts: { opencode: { turns: [{ when: task-limited, do: [{ fail: { status: 429, times: 1, retry-after: 2s } }, { say: done }] }], lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-limited }
  - prompt: { session: queue-a, text: task-delegating }
  - hold: { by: proxy, before: tcp-read, as: fault-2 }
  - wait: 30s
