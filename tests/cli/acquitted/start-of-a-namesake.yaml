# The message that started was another session's, with the same id.
format: 1
id: start-of-a-namesake
seed: 0
best-effort: true
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-parts }
  - prompt: { session: queue-a, input: [{ type: text, text: task-endless }], agent: nobody }
  - tell: { emit: [{ assistant: { parent: msg_m2 }, session: ses_other }], to: opencode }
