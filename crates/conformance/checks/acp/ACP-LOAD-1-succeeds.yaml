format: 1
id: ACP-LOAD-1
summary: A session can be loaded where loading is offered.
level: must
rests-on: ACP v1, Session Setup, "Loading Sessions"
harm: Old threads cannot be opened.
covers: [ACP-LOAD-001]
after: plain-tour
broken-by: { on: { host: { method: session/load } }, do: { set: { /params/sessionId: gone } } }
steps:
  - needs-load
  # The tour loads a session that is still open, and ACP does not say that an agent has to allow that.
  - when:
      events: { reply: { id: load, error: $any } }
      is: [$any]
      steps: [ stop, connect, { call: { session/load: { sessionId: $session, cwd: $workspace, mcpServers: [] } } } ]
