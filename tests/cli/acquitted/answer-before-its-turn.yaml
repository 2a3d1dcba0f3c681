# The model was asked before the proxy saw the run and began a turn for it.
format: 1
id: answer-before-its-turn
seed: 0
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 1ms, aborted_update_timeout: 1ms, idle_timeout: 1ms } }
  scripts: { opencode: { lag: 1ms, ending: [idle] } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-cut }
  - fault: { by: proxy, before: tcp-connect, do: { error: ECONNREFUSED } }
  - fault: { by: opencode, after: file-sync, do: { delay: 1ms } }
  - hold: { by: proxy, before: tcp-read, as: race }
  - wait: 2ms
