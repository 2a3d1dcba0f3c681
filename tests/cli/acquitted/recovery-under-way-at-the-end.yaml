# The second message's recovery has begun, and waits for its abort to settle, when the run ends.
format: 1
id: recovery-under-way-at-the-end
seed: 0
best-effort: true
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, input: [{ type: text, text: task-endless }], agent: nobody }
  - prompt: { session: queue-a, input: [{ type: text, text: task-endless }], agent: nobody }
