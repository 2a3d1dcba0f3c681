# The proxy has lost its event stream, and is killed before it has opened another.
format: 1
id: killed-before-the-reconnect
seed: 4
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 20ms, retry_delay: 50ms } }
steps:
  - fault: { by: proxy, before: tcp-read, nth: 4, times: 5, do: { error: ECONNRESET } }
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-failing }
  - wait: 25ms
  - fault: { by: proxy, after: { rename: "*/queue/*" }, do: kill }
  - interrupt: { session: queue-a }
  - wait: 100ms
