format: 1
id: ACP-LOAD-3
summary: A new process replays both sides of the conversation, and the model gets it too.
level: must
rests-on: ACP v1, Session Setup, "Loading a Session"
harm: After a restart the thread is empty, or the agent has forgotten it.
covers: [ACP-LOAD-001]
after: connected
alone: true
broken-by: { on: { provider: { params: { update: { sessionUpdate: user_message_chunk } } } }, do: drop }
steps:
  - needs-load
  - new-session
  - begin: { text: The word is walrus, acts: [ { say: Noted with thanks } ] }
  - expect: { result: prompt }
  - stop
  - connect
  - load
  - loaded
  - wait: 200ms
  - said: { by: user, since: loading, is: { $contains: The word is walrus } }
  - said: { since: loading, is: { $contains: Noted with thanks } }
  - remembers: walrus
