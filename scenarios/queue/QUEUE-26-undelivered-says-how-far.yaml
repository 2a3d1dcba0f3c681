# A caller sends a message again only if it certainly did not arrive, so the report must say which it is.
format: 1
id: QUEUE-26
summary: An undelivered message is marked maybe-delivered exactly if it was sent to the provider.
given:
  scripts: { opencode: { otherwise: [stall] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - tell: { to: opencode, call: prompt, do: hold-answer }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.answer: { state: held } } }
  # The proxy has one call open at a time, so C is not sent.
  - prompt: { session: s, message: C, text: Message C }
  - interrupt: { session: s }
  - tell: { to: opencode, release: true }
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: B, maybe_delivered: true } } } }
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: C, maybe_delivered: false } } } }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_C } } }, count: 0 }
