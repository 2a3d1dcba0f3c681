# A turn with an empty prompt ends before its events arrive, so the proxy may see its step finish after the
# next message. INV-15 took the abort that followed for one with no cause.
format: 1
id: REG-queue-2
summary: A step finish from a turn that has ended may still begin a recovery.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
  - tell: { to: opencode, call: prompt, do: hold-answer }
  - prompt: { session: s, message: A, input: [] }
  - expect: { event: { opencode.answer: { state: held } } }
  # The next read is of the event stream, and the proxy sees nothing of it until B is pending.
  - hold: { by: proxy, before: tcp-read, as: events }
  - tell: { to: opencode, emit: [{ type: something.new }] }
  - reached: events
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }, { step-finish: msg_M }] }
  - tell: { to: opencode, release: true }
  - expect: { event: { notice: { method: turn/ended } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - release: events
  - expect: { event: { opencode.abort: {} }, within: 1s }
