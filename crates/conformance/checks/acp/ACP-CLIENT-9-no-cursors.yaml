format: 1
id: ACP-CLIENT-9
summary: A client that did not ask for cursors gets none.
level: must
rests-on: The ACP v1 schema, SessionUpdate, which has no `cursor_update`
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-009]
after: plain-tour
broken-by:
  on: { host: { method: initialize } }
  do: { set: { /params/clientCapabilities: { session: { cursors: {} } } } }
steps:
  - never: { notice: { params: { update: { sessionUpdate: cursor_update } } } }
