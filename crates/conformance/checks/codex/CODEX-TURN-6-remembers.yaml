format: 1
id: CODEX-TURN-6
summary: A second turn has an id of its own, and the model sees the first.
level: must
rests-on: 'The app-server README, "Core Primitives": items are the context of later turns'
harm: The agent forgets what was said a moment ago.
after: connected
broken-by: { on: { reply-to: { method: turn/start } }, do: { patch: { result: { turn: { id: same } } } } }
steps:
  - new-thread
  - begin: { as: first, text: The word is heron }
  - ends: { turn: $first }
  - begin: { text: Which word }
  - assert: { value: $turn, is: { $not: $first } }
  - heard: { when: Which word, text: heron }
  - ends
