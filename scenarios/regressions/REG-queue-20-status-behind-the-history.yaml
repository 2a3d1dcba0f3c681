# The history ended a turn as failed. The stream then brought that run's status and error, and they made a second turn.
format: 1
id: REG-queue-20
summary: Events of a run that the history has ended begin no turn.
seed: 402308
given:
  settings: { queue: { interrupt_timeout: 70ms } }
  scripts: { opencode: { turns: [{ do: [{ wait: 100ms }] }, { do: [{ stop: refusal }] }], ending: [error] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second }
  - wait: 20s
  - expect: { events: { notice: { method: turn/started } }, count: 1 }
