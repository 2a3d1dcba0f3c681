# An interrupt missed its run, and the second abort was slower than the proxy waits for an idle.
format: 1
id: two-turns-after-an-interrupt
seed: 3
best-effort: true
given:
  settings: { queue: { idle_timeout: 20ms } }
  scripts: { opencode: { turns: [{ do: [{ wait: 20ms }, { shell: make }] }], lag: 20ms } }
steps:
  - open-session: { session: queue-a }
  - tell: { call: abort, do: { delay: 20ms }, times: 3, to: opencode }
  - prompt: { session: queue-a, text: task-steps }
  - interrupt: { session: queue-a }
  - wait: 25ms
