format: 1
id: ACP-CLIENT-2
summary: A client that did not offer it gets no `terminal/` request.
level: must
rests-on: ACP v1, Terminals
harm: The host cannot answer, so the tool call fails or the turn hangs.
covers: [ACP-CLIENTCAP-002]
after: plain-tour
broken-by:
  on: { host: { method: session/new } }
  do: { to-host: { jsonrpc: "2.0", id: extra, method: terminal/create, params: {} } }
steps:
  - never: { callback: { method: { $starts: terminal/ } } }
  - needs-tool-call
