format: 1
id: CODEX-INTERRUPT-4
summary: An interrupt sent as soon as `turn/start` has been answered stops the turn.
level: should
rests-on: Hosts that keep a Stop until they learn the id of the turn
harm: The user pressed Stop, and the turn runs on.
after: connected
broken-by: { on: { host: { method: turn/interrupt } }, do: { answer: { id: { $at: /id }, error: { code: -32600, message: no active turn } } } }
steps:
  - uses-model
  - new-thread
  - model: { otherwise: [stall] }
  - start-turn
  - interrupt
  - ends: { status: interrupted }
