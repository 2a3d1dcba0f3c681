format: 1
id: ACP-CLIENT-3
summary: A client that did not offer it gets no `elicitation/create`.
level: must
rests-on: ACP v1, Elicitation
harm: The host cannot answer, so the tool call fails or the turn hangs.
covers: [ACP-CLIENTCAP-003]
after: plain-tour
broken-by:
  on: { host: { method: session/new } }
  do: { to-host: { jsonrpc: "2.0", id: extra, method: elicitation/create, params: {} } }
steps:
  - never: { callback: { method: elicitation/create } }
