format: 1
id: ACP-INIT-4
summary: Capabilities that the agent does not know do not fail the handshake.
level: must
rests-on: 'ACP v1, Initialization, "Capabilities": a new capability is no breaking change'
harm: Each host upgrade locks this agent out.
broken-by:
  on: { host: { method: initialize } }
  do: { answer: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32602, message: Unknown key } } }
steps:
  - launch
  - call: { initialize: { protocolVersion: 1, clientCapabilities: { fromTheFuture: {}, _meta: { sessim: true } } } }
    ok: { protocolVersion: 1 }
