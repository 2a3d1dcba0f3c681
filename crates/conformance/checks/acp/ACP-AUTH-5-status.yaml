format: 1
id: ACP-AUTH-5
summary: '`auth/status` gives a state where it is offered.'
level: should
rests-on: The ACP v1 schema, AuthStatusResponse, which is marked unstable
harm: A host cannot tell whether to show a sign-in screen.
covers: [ACP-AUTH-007]
after: connected
broken-by: { on: { reply-to: { method: auth/status } }, do: { remove: /result/state } }
steps:
  - require:
      value: $agent
      is: { agentCapabilities: { auth: { status: { $type: object } } } }
      else: the agent does not offer auth.status
  - call: { auth/status: {} }
    ok: { state: { $type: string } }
