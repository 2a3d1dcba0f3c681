format: 1
id: CODEX-MODEL-2
summary: A turn completes after one 429 from the model, by a retry or as `failed`.
level: must
rests-on: 'The app-server README, "Turn events": a turn ends with `turn/completed`'
harm: One busy moment at the model leaves the thread busy for good.
after: connected
broken-by: { on: { provider: { method: turn/completed } }, do: { exit: 1 } }
steps:
  - new-thread
  - begin: { acts: [ { fail: { status: 429, times: 1 } }, { say: Done } ] }
  - allow-backoff
  - ends: { status: { $or: [completed, failed] } }
