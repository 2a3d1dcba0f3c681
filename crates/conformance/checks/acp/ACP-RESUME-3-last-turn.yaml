format: 1
id: ACP-RESUME-3
summary: A session that a new process resumes has both sides of its last turn.
level: must
rests-on: 'ACP v1, Session Setup, "Resuming a Session": the agent restores the session''s context'
harm: The thread looks whole to the user, and the agent has forgotten what was last said.
after: connected
alone: true
broken-by: { on: { host: { method: session/prompt } }, launch: 1, nth: 1, do: { set: { /params/prompt/0/text: Nothing } } }
steps:
  - needs-session-capability: resume
  - new-session
  - converse
  - stop
  - connect
  - try-resume: resume
  - require:
      events: { reply: { id: resume, error: $any } }
      is: []
      else: the agent does not resume the sessions of an earlier process
  - remembers-the-conversation
