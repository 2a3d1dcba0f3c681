# A subtask outlives the abort of its turn. What the model says to it is not for the caller.
format: 1
id: stray-subtask
seed: 0
best-effort: true
given:
  scripts: { opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }], turns: [{ when: task-limited, do: [{ fail: { status: 429, retry-after: 1s } }] }], lag: 1ms } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, input: [{ type: subtask, prompt: look, description: "a look", agent: explore }] }
  - wait: 1ms
  - interrupt: { session: queue-a }
  - prompt: { session: queue-a, text: task-limited }
