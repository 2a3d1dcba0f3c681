format: 1
id: ACP-AUTH-4
summary: '`logout` succeeds where it is offered.'
level: must
rests-on: ACP v1, Authentication
harm: The host's sign-out command fails.
covers: [ACP-AUTH-004]
after: connected
alone: true
broken-by:
  on: { reply-to: { method: logout } }
  do: { patch: { result: null, error: { code: -32601, message: Unknown } } }
steps:
  - require:
      value: $agent
      is: { agentCapabilities: { auth: { logout: { $type: object } } } }
      else: the agent does not offer auth.logout
  - call: { logout: {} }
