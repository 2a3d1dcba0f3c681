format: 1
id: CODEX-RESUME-5
summary: A thread that a new process resumes has both sides of its last turn.
level: must
rests-on: The app-server README, "Start or resume a thread"
harm: The thread looks whole to the user, and the agent has forgotten what was last said.
after: connected
alone: true
broken-by: { on: { host: { method: turn/start } }, launch: 1, nth: 1, do: { set: { /params/input/0/text: Nothing } } }
steps:
  - new-thread
  - whole-turn: { text: The word is walrus }
  - begin: { text: The next is heron, acts: [ { say: Mine is otter } ] }
  - ends
  - stop
  - connect
  - resume
  - begin: { text: Which words }
  - for-each: { value: [is walrus, is heron, is otter], var: word, steps: [ { heard: { when: Which words, text: $word } } ] }
