format: 1
id: CODEX-STEER-3
summary: Two steers that are accepted are both in the history of the next turn, in order.
level: must
rests-on: 'The app-server README, `turn/steer`, and "Core Primitives": items are the context of later turns'
harm: The agent obeys a correction once, and has forgotten it by the next prompt.
after: connected
broken-by:
  on: { host: { method: turn/steer } }
  nth: 1
  do: { answer: { id: { $at: /id }, result: { turnId: { $at: /params/expectedTurnId } } } }
steps:
  - new-thread
  - begin: { acts: [ stall, { say: Done } ] }
  # The first steer may break off the reply, and the turn must last until the second has come.
  - model: { turns: [ { when: Use tabs, do: [ { wait: 3s }, { say: Noted } ] } ], otherwise: [ { say: Noted } ] }
  - call: { turn/steer: { threadId: $thread, expectedTurnId: $turn, input: [ { type: text, text: Use tabs } ] } }
  - call: { turn/steer: { threadId: $thread, expectedTurnId: $turn, input: [ { type: text, text: And be brief } ] } }
  - model: { go: true }
  - ends: { status: $any }
  - begin: { text: Go on }
  - assert:
      events: { model.request: { prompt: { $contains: Go on } } }
      take: /messages
      join: true
      is: { $glob: "*Use tabs*And be brief*" }
  - ends
