format: 1
id: ACP-OPTIONS-3
summary: '`session/options` for a session that does not exist gets an error.'
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: The host shows defaults as a lost thread's settings.
covers: [ACP-OPTIONS-003]
after: connected
broken-by: { on: { host: { method: session/options } }, do: { remove: /params/sessionId } }
steps:
  - needs-session-capability: options
  - require:
      value: $agent.agentCapabilities
      is:
        $or:
          - { loadSession: true }
          - { sessionCapabilities: { $or: [ { resume: { $type: object } }, { fork: { $type: object } } ] } }
      else: the agent cannot reopen sessions
  - call: { session/options: { cwd: $workspace, sessionId: $unknown } }
    error: { code: { $type: number } }
