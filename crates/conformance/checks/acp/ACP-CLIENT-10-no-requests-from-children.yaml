format: 1
id: ACP-CLIENT-10
summary: Offering child sessions does not bring file, terminal or elicitation requests.
level: must
rests-on: 'ACP v1, Initialization, "Capabilities": what is left out is unsupported'
harm: The host cannot answer, so the child's tool call fails or hangs.
covers: [ACP-CLIENTCAP-001, ACP-CLIENTCAP-002, ACP-CLIENTCAP-003]
after: full-tour
broken-by:
  on: { host: { method: session/new } }
  do: { to-host: { jsonrpc: "2.0", id: extra, method: terminal/create, params: {} } }
steps:
  - never: { callback: { method: { $or: [ { $starts: fs/ }, { $starts: terminal/ }, elicitation/create ] } } }
  - needs-tool-call
