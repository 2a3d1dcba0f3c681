format: 1
id: CODE-HELLO-4
summary: A first frame that is no hello is rejected.
level: should
rests-on: The protocol in the Codex source, HandshakeRejectReason
harm: A client with this bug gets no hint of it.
alone: true
broken-by: { on: { provider: { type: connection/rejected } }, do: drop }
steps:
  - greet:
      frame: { type: operation/request, id: 1, request: { method: session/open, sessionId: s } }
      is: { type: connection/rejected, reason: { type: invalidHello } }
  - exits
