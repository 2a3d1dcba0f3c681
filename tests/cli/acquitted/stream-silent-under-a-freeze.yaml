# The proxy is frozen for so long that it gives up its event stream, and is blind until it has another.
format: 1
id: stream-silent-under-a-freeze
seed: 5
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 50ms } }
  scripts: { opencode: { turns: [{ do: [stall] }], ending: [error, update] } }
steps:
  - open-session: { session: queue-b }
  - prompt: { session: queue-b, text: task-endless }
  - interrupt: { session: queue-b }
  - prompt: { session: queue-b, text: task-ranting }
  - freeze: proxy
  - wait: 1m
