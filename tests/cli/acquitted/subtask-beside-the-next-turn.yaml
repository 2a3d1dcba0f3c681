# A subtask that the abort missed runs beside the next turn, so the model's replies cannot be told apart.
format: 1
id: subtask-beside-the-next-turn
seed: 2
best-effort: true
given:
  scripts: { opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }], lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, input: [{ type: subtask, prompt: look, description: "a look", agent: explore }] }
  - wait: 1ms
  - interrupt: { session: queue-a }
  - prompt: { session: queue-a, text: task-verbose }
