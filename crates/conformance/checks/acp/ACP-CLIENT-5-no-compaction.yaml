format: 1
id: ACP-CLIENT-5
summary: A client that did not ask for compaction updates gets none.
level: must
rests-on: 'The ACP v1 schema, ClientSessionCapabilities: `compaction`'
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-005]
after: plain-tour
broken-by:
  on: { provider: { method: session/update } }
  nth: 1
  do: { set: { /params/update/sessionUpdate: compaction_update } }
steps:
  - never: { notice: { params: { update: { sessionUpdate: { $or: [compaction_update, compaction_summary_chunk] } } } } }
