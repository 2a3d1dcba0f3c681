format: 1
id: ACP-WIRE-10
summary: A request that arrives in pieces, cut inside a character, is read whole.
level: must
rests-on: 'ACP v1, Transports: messages are UTF-8 and end at a newline'
harm: Pipes cut long prompts anywhere, so now and then the model gets damaged text.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { set: { /params/prompt/0/text: "price ���" } } }
steps:
  - uses-model
  - new-session
  - send:
      to: provider
      raw: '{"jsonrpc":"2.0","id":"split","method":"session/prompt","params":{"sessionId":"${session}","prompt":[{"type":"text","text":"price '
  - send: { to: provider, raw: { $hex: e2 } }
  - wait: 50ms
  - send: { to: provider, raw: { $hex: 82ac } }
  - send: { to: provider, raw: "\"}]}}\n" }
  - expect: { event: { frame: { stream: stdout, json: { id: split, result: $any } } } }
  - heard: { text: price € }
