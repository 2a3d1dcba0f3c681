# Another session starts a message with the id of one that was withdrawn.
format: 1
id: start-in-another-session
seed: 0
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [{ wait: 1ms }] }] } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-slow }
  - prompt: { session: queue-a, text: task-streamed }
  - interrupt: { session: queue-a }
  - tell: { emit: [{ assistant: { parent: msg_m2 }, session: ses_other }], to: opencode }
