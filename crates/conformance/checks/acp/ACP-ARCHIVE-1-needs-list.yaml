format: 1
id: ACP-ARCHIVE-1
summary: An agent that offers archiving offers listing.
level: should
rests-on: A draft of ACP v1, Session List
harm: An archived thread can never be found again.
covers: [ACP-ARCHIVE-001]
after: connected
broken-by:
  on: { reply-to: { method: initialize } }
  do: { remove: /result/agentCapabilities/sessionCapabilities/list }
steps:
  - needs-session-capability: archive
  - assert: { value: $agent, is: { agentCapabilities: { sessionCapabilities: { list: { $type: object } } } } }
