format: 1
id: CODEX-ATTACH-1
summary: Each text in the input of a turn reaches the model.
level: must
rests-on: The app-server README, "Start a turn (send user input)"
harm: The text before or after an attachment is lost without a word.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: { remove: /params/input/0 } }
steps:
  - uses-model
  - new-thread
  - turn-with: { type: text, text: The word is heron }
  - heard: { text: The word is heron }
  - heard: { text: Look at that }
