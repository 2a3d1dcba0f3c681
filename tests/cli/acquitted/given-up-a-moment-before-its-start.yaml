# A message is reported as maybe delivered, and starts 1 ms later in the same turn.
format: 1
id: given-up-a-moment-before-its-start
seed: 0
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 1ms, aborted_update_timeout: 20ms, start_timeout: 2s } }
  scripts: { opencode: { turns: [{ do: [] }, { do: [{ fail: { status: 429, times: 1, retry-after: 2s } }] }], pause: 20ms, lag: 2ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-endless }
  - prompt: { session: queue-a, text: task-limited }
