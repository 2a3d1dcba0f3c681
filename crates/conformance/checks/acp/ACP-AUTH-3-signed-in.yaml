format: 1
id: ACP-AUTH-3
summary: After `authenticate` succeeds, a session can be opened.
level: must
rests-on: ACP v1, Authentication
harm: The user signs in and is asked to sign in again, without end.
covers: [ACP-AUTH-003]
after: connected
broken-by:
  on: { host: { method: session/new } }
  do: { answer: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32000, message: Sign in } } }
alone: true
steps:
  - require:
      value: $agent
      is: { authMethods: { $contains: { id: { $and: [ { $or: [ $sign_in, api-key ] }, { $save: method } ] } } } }
      else: no sign-in method is known to work offline; a profile can name one
  - call: { authenticate: { methodId: $method }, as: sign-in }
  - require:
      event: { reply: { id: sign-in } }
      is: { error: $absent }
      else: the agent refused the made-up key
  - new-session
