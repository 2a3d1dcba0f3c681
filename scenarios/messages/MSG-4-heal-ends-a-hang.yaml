# The provider hangs with its reply in hand. Once it is healed, the reply goes on.
format: 1
id: MSG-4
summary: A request that a hung provider keeps waiting succeeds when the provider recovers.
given:
  scripts:
    codex:
      faults: { on: { reply-to: { method: thread/start } }, do: hang }
steps:
  - open-session: { as: x, session: s, provider: codex }
  - expect: { event: { fault: { action: hang } } }
  - heal
  - expect: { result: x, ok: { thread: $any }, within: 1s }
