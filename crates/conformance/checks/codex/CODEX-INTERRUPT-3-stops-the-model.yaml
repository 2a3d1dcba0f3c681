format: 1
id: CODEX-INTERRUPT-3
summary: An interrupt ends the request to the model.
level: should
rests-on: The app-server schema, `turn/interrupt` and TurnStatus
harm: The user pays for tokens that nobody reads.
after: connected
broken-by: { on: { host: { method: turn/interrupt } }, do: { answer: { id: { $at: /id }, result: {} } } }
steps:
  - new-thread
  - begin: { text: Count slowly, acts: [ { stream: { text: { $repeat: "tick ", times: 4000 }, chunk: 5, every: 20ms } } ] }
  - interrupt
  - expect: { event: { model.abandoned: { prompt: { $contains: Count slowly } } } }
