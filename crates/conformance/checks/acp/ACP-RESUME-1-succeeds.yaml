format: 1
id: ACP-RESUME-1
summary: A session can be resumed where that is offered, and the model gets its history.
level: must
rests-on: ACP v1, Session Setup, "Resuming Sessions"
harm: Old threads cannot be continued.
covers: [ACP-RESUME-001]
after: connected
broken-by: { on: { host: { method: session/resume } }, do: { set: { /params/sessionId: gone } } }
steps:
  - needs-session-capability: resume
  - new-session
  - turn: { text: The word is walrus }
  - close-if-offered
  - try-resume: closed
  # ACP does not say which sessions can be resumed: closed ones, open ones, or those of an earlier process.
  - when:
      events: { reply: { id: closed, error: $any } }
      is: [$any]
      steps:
        - new-session
        - turn: { text: The word is walrus }
        - try-resume: open
        - when:
            events: { reply: { id: open, error: $any } }
            is: [$any]
            steps:
              - stop
              - connect
              - call: { session/resume: { sessionId: $session, cwd: $workspace, mcpServers: [] } }
  - when: { value: $asks_model, is: true, steps: [ { remembers: walrus } ] }
