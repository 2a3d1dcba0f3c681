# The call that loads OpenCode's model providers was dropped after 10 s. They then never loaded, and every turn failed.
format: 1
id: QUEUE-31
summary: A thread opens only once a slow warm-up call has been answered.
given:
  scripts:
    opencode:
      faults: [{ on: { reply-to: { path: /config/providers } }, do: { delay: 15s } }]
steps:
  - open-session: { as: x, session: s }
  - expect: { result: x, ok: { thread: $any }, at: 15s }
