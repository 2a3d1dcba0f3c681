# A turn with an empty prompt ends before its events arrive, so the proxy may see its step finish after the
# next message. INV-15 took the abort that followed for one with no cause.
format: 1
id: REG-queue-2
summary: A step finish from a turn that has ended may still begin a recovery.
seed: 2
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [{ wait: 1ms }] }], pause: 1ms, ending: [error, update] } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-steps }
  - interrupt: { session: queue-a }
  - prompt: { session: queue-a, input: [] }
  - prompt: { session: queue-a, text: task-slow }
  - wait: 1s
