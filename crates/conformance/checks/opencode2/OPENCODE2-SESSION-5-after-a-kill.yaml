format: 1
id: OPENCODE2-SESSION-5
summary: A session whose server was killed remembers its last turn on the next server.
level: should
rests-on: Hosts that restart a crashed server
harm: A crash costs the user the whole thread.
after: serving
alone: true
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { set: { /body/text: Do as scripted } }
  launch: 1
steps:
  - open
  - begin: { text: The word is walrus }
  - ended
  - launch
  - listen: { as: again }
  - begin: { id: b, text: What was the word }
  - ended
  - heard: { when: What was the word, text: walrus }
