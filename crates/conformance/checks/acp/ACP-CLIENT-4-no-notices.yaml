format: 1
id: ACP-CLIENT-4
summary: A client that did not ask for notices gets none.
level: must
rests-on: 'The ACP v1 schema, ClientSessionCapabilities: `notices`'
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-004]
after: plain-tour
broken-by:
  on: { provider: { method: session/update } }
  nth: 1
  do: { set: { /params/update/sessionUpdate: notice } }
steps:
  - never: { notice: { params: { update: { sessionUpdate: notice } } } }
