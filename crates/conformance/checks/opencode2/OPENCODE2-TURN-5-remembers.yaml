format: 1
id: OPENCODE2-TURN-5
summary: The model gets the earlier turns of its session.
level: should
rests-on: Hosts that hold a conversation
harm: The agent forgets what it was just told.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { set: { /body/text: Do as scripted } }
  nth: 1
steps:
  - open
  - begin: { text: The word is walrus }
  - ended
  - begin: { id: b, text: What was the word }
  - ended
  - heard: { when: What was the word, text: walrus }
