# A proxy that is held reopens its event stream late, and is blind until then.
format: 1
id: stream-fails-under-a-hold
seed: 3
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 1ms } }
steps:
  - prompt: {}
  - hold: { by: proxy, before: [file-write], as: fault-1 }
  - fault: { by: proxy, before: tcp-read, nth: 3, do: { error: ECONNRESET } }
  - open-session: { session: queue-1 }
  - prompt: { session: queue-1, text: task-endless }
