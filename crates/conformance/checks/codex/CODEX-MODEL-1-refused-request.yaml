format: 1
id: CODEX-MODEL-1
summary: When the model refuses a request, the turn completes as `failed` with a message, and the next one works.
level: must
rests-on: The app-server README, "Turn events" and "Errors"
harm: A failure is shown as an empty answer, or the thread stays busy.
after: connected
broken-by: { on: { provider: { params: { turn: { status: failed } } } }, do: { patch: { params: { turn: { status: completed } } } } }
steps:
  - new-thread
  - begin: { acts: [ { fail: 400 } ] }
  - ends: { status: failed }
  - expect: { events: { notice: { method: turn/completed, params: { threadId: $thread } } }, are: [ { params: { turn: { error: { message: { $len: { $gt: 0 } } } } } } ] }
  - begin: { text: Once more }
  - ends
