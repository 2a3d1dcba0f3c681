# A refused message stayed in the record, since the disk failed from its flush on. The next proxy recovered it
# behind an older one, and INV-15 took that abort for one with no message pending.
format: 1
id: REG-queue-5
summary: A refused message that cannot be taken out of the record is warned of, and may be recovered.
given:
  scripts: { opencode: { turns: [{ when: Message A, do: [stall] }], lag: 1s } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - fault: { by: proxy, after: rename, do: { error: EIO } }
  - fault: { by: proxy, before: file-write, nth: 2, times: always, do: { error: ENOSPC }, as: full }
  - prompt: { session: s, message: B, text: Message B }
    ok: { status: queued }
  - kill: proxy
  - release: full
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - wait: 1m
  - expect: { events: { opencode.started: { message: msg_B } }, count: 1 }
  - expect: { events: { log: { message: { $contains: refused message may remain } } }, count: 1 }
