# The event stream breaks before the turn begins, and no recovery starts until it is back.
format: 1
id: blind-before-the-turn
seed: 0
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 1ms } }
steps:
  - fault: { by: proxy, before: tcp-connect, do: power-loss }
  - open-session: { session: queue-a }
  - fault: { by: proxy, before: tcp-read, nth: 3, do: { error: ECONNRESET } }
  - fault: { by: runtime, before: rename, nth: 5, do: { delay: 1ms } }
  - prompt: { session: queue-a, input: [{ type: text, text: task-steps }] }
