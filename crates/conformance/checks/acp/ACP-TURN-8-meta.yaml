format: 1
id: ACP-TURN-8
summary: A prompt may carry `_meta`.
level: should
rests-on: ACP v1, Extensibility, "The _meta Field"
harm: A host that traces its requests cannot run a turn.
covers: [ACP-META-001]
after: connected
broken-by: { on: { host: { params: { _meta: $any } } }, do: { set: { /params/prompt: 0 } } }
steps:
  - new-session
  - call:
      session/prompt:
        sessionId: $session
        prompt: [ { type: text, text: Say something } ]
        _meta: { traceparent: 00-0123456789abcdef0123456789abcdef-0123456789abcdef-01 }
    ok: $stopped
