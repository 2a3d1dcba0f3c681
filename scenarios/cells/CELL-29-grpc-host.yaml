# Newer Codex servers open with an HTTP/2 frame, which reads as a length of 68 million.
format: 1
id: CELL-29
summary: A server that speaks gRPC is named as such.
given:
  programs: { cell-host: puppet }
steps:
  - cell-execute: { as: x, session: s, source: "" }
  - expect: { event: { frame: { json: { type: connection/hello } } } }
  # The first bytes of codex-code-mode-host 0.177.3.
  - send: { from: cell-host, raw: { $hex: "000012040000000000" } }
  - expect: { result: x, error: { code: cell-host-failed, message: { $contains: speaks gRPC } } }
