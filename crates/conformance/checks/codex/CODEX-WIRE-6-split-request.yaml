format: 1
id: CODEX-WIRE-6
summary: A request that arrives in pieces, cut inside a character and ended by CRLF, is read whole.
level: must
rests-on: 'The app-server README, "Protocol": newline-delimited JSON'
harm: Now and then the model gets damaged text.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: { set: { /params/input/0/text: "price ???" } } }
steps:
  - uses-model
  - new-thread
  - send:
      to: provider
      raw: '{"id":"split","method":"turn/start","params":{"threadId":"${thread}","input":[{"type":"text","text":"price '
  - send: { to: provider, raw: { $hex: e2 } }
  - wait: 50ms
  - send: { to: provider, raw: { $hex: 82ac } }
  - send: { to: provider, raw: "\"}]}}\r\n" }
  - assert: { event: { model.request: { prompt: { $contains: price } } }, is: { prompt: { $contains: price € } } }
