format: 1
id: CODEX-TURN-4
summary: A turn completes once.
level: must
rests-on: 'The app-server README, "Turn events": a turn ends with `turn/completed`'
harm: Two prompts are released at once, or the next turn is shown as over.
after: connected
broken-by: { on: { provider: { method: turn/completed } }, do: duplicate }
steps:
  - new-thread
  - whole-turn
  - wait: 200ms
  - assert: { events: { notice: { method: turn/completed, params: { threadId: $thread } } }, is: { $len: 1 } }
