# After an error the proxy read the history just as a step ended, and saw the next blocker first.
format: 1
id: step-ends-during-a-resync
seed: 0
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [{ wait: 1s }, overflow] }, { when: task-failing, do: [{ wait: 1ms }] }] } }
  panes: { q: {} }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-overflowing }
  - swap: { process: q, after: 1s }
  - prompt: { session: queue-a, text: task-streamed }
  - prompt: { session: queue-a, text: task-failing }
