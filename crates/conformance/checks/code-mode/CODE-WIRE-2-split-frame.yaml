format: 1
id: CODE-WIRE-2
summary: A frame that arrives in pieces, cut inside its length and inside a character, is read whole.
level: must
rests-on: The protocol in the Codex source, its codec
harm: Pipes cut long scripts anywhere, so now and then one is lost.
after: opened
alone: true
broken-by: { on: { host: { id: 2 } }, do: { set: { /request/sessionId: "??" } } }
steps:
  # {"type":"operation/request","id":2,"request":{"method":"session/open","sessionId":"€"}}
  - send: { to: provider, raw: { $hex: "5900" } }
  - wait: 50ms
  - send: { to: provider, raw: { $hex: "0000" } }
  - send: { to: provider, raw: '{"type":"operation/request","id":2,"request":{"method":"session/open","sessionId":"' }
  - send: { to: provider, raw: { $hex: e2 } }
  - wait: 50ms
  - send: { to: provider, raw: { $hex: 82ac227d7d } }
  - replied: { id: 2, is: { value: { type: session/ready, sessionId: € } } }
