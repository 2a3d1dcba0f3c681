# The proxy had aborted a late start by itself, so the caller's second interrupt needed no abort.
format: 1
id: second-interrupt-after-the-abort
seed: 0
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [{ wait: 1ms }] }], lag: 1ms, ending: [] } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-overflowing }
  - interrupt: { session: queue-a }
  - wait: 1ms
  - interrupt: { session: queue-a }
