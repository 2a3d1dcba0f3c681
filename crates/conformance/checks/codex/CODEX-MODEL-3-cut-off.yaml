format: 1
id: CODEX-MODEL-3
summary: A turn whose model's stream is always cut off completes as `failed`.
level: must
rests-on: 'The app-server README, "Errors": ResponseStreamDisconnected'
harm: Half an answer is shown as a whole one.
after: connected
broken-by: { on: { provider: { params: { turn: { status: failed } } } }, do: { patch: { params: { turn: { status: completed } } } } }
steps:
  - new-thread
  - begin: { acts: [ { say: The first half }, cut-off ] }
  - allow-backoff
  - ends: { status: failed }
