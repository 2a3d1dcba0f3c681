# The disk failed from a message's flush on. The proxy refused the message and could not take it out of its record,
# so the next proxy sent what the caller had heard was refused.
format: 1
id: REG-queue-5
summary: A message that can be neither recorded nor taken out of the record is reported as perhaps delivered.
given:
  scripts: { opencode: { turns: [{ when: Message A, do: [stall] }], lag: 1s } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - fault: { by: proxy, after: rename, do: { error: EIO } }
  - fault: { by: proxy, before: file-write, nth: 2, times: always, do: { error: ENOSPC }, as: full }
  - prompt: { session: s, message: B, text: Message B }
    error: provider-exited
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: B, maybe_delivered: true } } } }
  - release: full
  - prompt: { session: s, message: B, text: Message B }
    error: maybe-delivered
  - wait: 1m
  - expect: { events: { opencode.started: { message: msg_B } }, count: { $le: 1 } }
