format: 1
id: CLAUDE-WIRE-2
summary: A prompt that arrives in pieces, cut inside a character, is read whole.
level: must
rests-on: The Agent SDK's reference, SDKUserMessage, sent on a pipe as a line of JSON
harm: Long prompts are garbled now and then.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, do: { set: { /message/content: "It costs ??" } } }
steps:
  - uses-model
  - send: { to: provider, raw: '{"type":"user","message":{"role":"user","content":"It costs ' }
  - send: { to: provider, raw: { $hex: e2 } }
  - wait: 50ms
  - send: { to: provider, raw: { $hex: 82ac227d7d0a } }
  - ends: "${succeeded}"
  - expect: { events: { model.request: { prompt: { $contains: It costs € } } }, count: { $gt: 0 } }
