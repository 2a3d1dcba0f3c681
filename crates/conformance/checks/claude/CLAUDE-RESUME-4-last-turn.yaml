format: 1
id: CLAUDE-RESUME-4
summary: A session that a new process resumes has both sides of its last turn.
level: must
rests-on: 'The Agent SDK''s reference, `resume`: it loads the conversation''s history'
harm: The thread looks whole to the user, and the agent has forgotten what was last said.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, launch: 1, nth: 1, do: { set: { /message/content: Nothing } } }
steps:
  - turn: The word is walrus
  - begin: { text: The next is heron, acts: [{ say: Mine is otter }] }
  - ends: "${succeeded}"
  - stop
  - connect: { args: [--resume, "${result.session_id}"] }
  - remembers: walrus
  - heard: { when: What was the word, text: The next is heron }
  - heard: { when: What was the word, text: Mine is otter }
