format: 1
id: CODEX-STEER-1
summary: A steer that is accepted reaches the model before the turn completes.
level: must
rests-on: The app-server README, `turn/steer`
harm: The user's message is acknowledged and never read.
after: connected
broken-by: { on: { host: { method: turn/steer } }, do: { answer: { id: { $at: /id }, result: { turnId: { $at: /params/expectedTurnId } } } } }
steps:
  - new-thread
  - begin: { acts: [ stall, { say: Done } ] }
  - model: { otherwise: [ { say: Noted } ] }
  - call: { turn/steer: { threadId: $thread, expectedTurnId: $turn, input: [ { type: text, text: Use tabs } ] } }
  - model: { go: true }
  - ends: { status: $any }
  - heard: { text: Use tabs }
