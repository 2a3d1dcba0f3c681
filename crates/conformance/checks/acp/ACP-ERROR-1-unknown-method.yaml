format: 1
id: ACP-ERROR-1
summary: An unknown method gets error -32601, and the connection stays usable.
level: should
rests-on: ACP v1, Extensibility, "Custom Requests"
harm: A host cannot tell a missing feature from a failure.
covers: [ACP-JSONRPC-004, ACP-JSONRPC-005]
after: connected
broken-by: { on: { reply-to: { method: _sessim/probe } }, do: { patch: { error: { code: -32603 } } } }
steps:
  - call: { _sessim/probe: {} }
    error: { code: -32601 }
  - new-session
