format: 1
id: OPENCODE-SESSION-7
summary: On the next server, a session has both sides of its last turn.
level: should
rests-on: Hosts that restart the server, or start one for each prompt
harm: The thread looks whole to the user, and the agent has forgotten what was last said.
after: serving
alone: true
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt_async } } }
  launch: 1
  nth: 1
  do: { set: { /body/parts/0/text: Nothing } }
steps:
  - open
  - prompt: { text: The word is walrus }
  - answered
  - idle
  - begin: { id: b, text: The next is heron, acts: [{ say: Mine is otter }] }
  - answered: { id: b }
  - stop
  - launch
  - listen: { as: again }
  - begin: { id: c, text: Which words }
  - for-each: { value: [is walrus, is heron, is otter], var: word, steps: [{ heard: { when: Which words, text: $word } }] }
