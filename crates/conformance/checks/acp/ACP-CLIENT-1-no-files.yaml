format: 1
id: ACP-CLIENT-1
summary: A client that did not offer it gets no `fs/read_text_file` or `fs/write_text_file`.
level: must
rests-on: ACP v1, File System
harm: The host cannot answer, so the tool call fails or the turn hangs.
covers: [ACP-CLIENTCAP-001]
after: plain-tour
broken-by:
  on: { host: { method: session/new } }
  do: { to-host: { jsonrpc: "2.0", id: extra, method: fs/read_text_file, params: {} } }
steps:
  - never: { callback: { method: { $starts: fs/ } } }
  - needs-tool-call
