# An interrupt came while a prompt call was open, and then failed. The proxy had forgotten that call's
# answer, so it sent the message as if for the first time, and could later replay it on top of that.
format: 1
id: REG-queue-1
summary: An interrupt that fails gives up the pending messages, as one that works does.
given:
  scripts: { opencode: { otherwise: [stall] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - tell: { to: opencode, call: prompt, do: hold-answer }
  - prompt: { session: s, text: second }
  - expect: { event: { opencode.answer: { state: held } } }
  - interrupt: { session: s }
  - tell: { to: opencode, call: abort, do: lose-answer, times: 3, release: true }
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: m2 } } } }
  - wait: 15s
  - expect: { events: { opencode.prompt: { body: { messageID: msg_m2 } } }, count: 1 }
