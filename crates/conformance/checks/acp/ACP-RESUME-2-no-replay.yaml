format: 1
id: ACP-RESUME-2
summary: Resuming does not replay the conversation.
level: must
rests-on: ACP v1, Session Setup, "Resuming a Session"
harm: The host shows the whole thread twice.
covers: [ACP-RESUME-002]
after: connected
broken-by: { on: { host: { method: session/resume } }, do: { patch: { method: session/load } } }
steps:
  - needs-session-capability: resume
  - new-session
  - turn
  - wait: 100ms
  - close-if-offered
  - moment: resuming
  - call: { session/resume: { sessionId: $session, cwd: $workspace, mcpServers: [] }, as: resume }
  - expect: { event: { reply: { id: resume } }, as: resumed }
  - require: { events: { reply: { id: resume, error: $any } }, is: [], else: the agent did not resume the session }
  - assert:
      events: { notice: { params: { sessionId: $session, update: $conversation } } }
      since: resuming
      before: resumed
      is: []
