format: 1
id: CODEX-THREAD-1
summary: A turn completes while one in another thread is stalled, and each event names its own thread.
level: should
rests-on: Hosts that run all their threads in one process
harm: One slow thread holds up the rest, or ends the wrong turn.
after: connected
broken-by: { on: { provider: { method: turn/completed } }, do: { patch: { params: { threadId: another } } } }
steps:
  - new-thread: { as: stalled }
  - new-thread
  - assert: { value: $thread, is: { $not: $stalled } }
  - begin: { as: waiting, thread: $stalled, text: Take your time, acts: [ stall, { say: Late } ] }
  - model: { otherwise: { say: OK } }
  - whole-turn
  - assert: { events: { notice: { method: turn/completed, params: { turn: { id: $turn } } } }, is: [ { params: { threadId: $thread } } ] }
  - model: { go: true }
  - ends: { turn: $waiting }
