format: 1
id: CODEX-INTERRUPT-1
summary: A turn interrupted before the model's first word completes as `interrupted`, and the next one works.
level: must
rests-on: The app-server README, `turn/interrupt`
harm: Stop does nothing, or shows the user an error.
after: connected
broken-by: { on: { provider: { params: { turn: { status: interrupted } } } }, do: { patch: { params: { turn: { status: failed } } } } }
steps:
  - new-thread
  - begin: { acts: [stall] }
  - interrupt
  - ends: { status: interrupted }
  - begin: { text: Once more }
  - ends
