format: 1
id: ACP-AUTH-1
summary: A client that cannot open a terminal is offered no terminal sign-in.
level: must
rests-on: ACP v1, Authentication
harm: The user picks a way to sign in that the host cannot carry out.
covers: [ACP-AUTH-002]
after: connected
broken-by:
  on: { reply-to: { method: initialize } }
  do: { patch: { result: { authMethods: [ { type: terminal, id: t, name: T } ] } } }
steps:
  - assert: { value: $agent, is: { $not: { authMethods: { $contains: { type: terminal } } } } }
