format: 1
id: ACP-CLIENT-8
summary: A client that did not ask for prompt suggestions gets none.
level: must
rests-on: The ACP v1 schema, SessionUpdate, which has no `prompt_suggestions_update`
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-008]
after: plain-tour
broken-by:
  on: { host: { method: initialize } }
  do: { set: { /params/clientCapabilities: { session: { promptSuggestions: {} } } } }
steps:
  - never: { notice: { params: { update: { sessionUpdate: prompt_suggestions_update } } } }
