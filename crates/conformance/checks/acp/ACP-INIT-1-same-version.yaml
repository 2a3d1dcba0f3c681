format: 1
id: ACP-INIT-1
summary: Asked for version 1, the agent answers 1.
level: must
rests-on: ACP v1, Initialization, "Version Negotiation"
harm: A version 1 host disconnects.
covers: [ACP-INIT-002]
after: connected
broken-by: { on: { reply-to: { method: initialize } }, do: { patch: { result: { protocolVersion: 2 } } } }
steps:
  - assert: { value: $agent, is: { protocolVersion: 1 } }
