format: 1
id: ACP-INIT-2
summary: Asked for a version that it does not know, the agent answers with its latest.
level: must
rests-on: ACP v1, Initialization, "Version Negotiation"
harm: A newer host cannot fall back, or goes on in a version that the agent does not speak.
covers: [ACP-INIT-003]
broken-by: { on: { reply-to: { method: initialize } }, do: { patch: { result: { protocolVersion: 65535 } } } }
steps:
  - launch
  # An agent that also speaks version 2 reads `info` from any request for a later version.
  - call: { initialize: { protocolVersion: 65535, clientCapabilities: {}, info: { name: sessim, version: "1" } } }
    ok: { protocolVersion: { $and: [ { $ge: 1 }, { $lt: 65535 } ] } }
