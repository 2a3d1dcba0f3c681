# Timers outlived their session, and fired calls at one that no longer existed.
format: 1
id: QUEUE-16
summary: Deleting the session ends its recovery.
sweep:
  case:
    - { name: pending, steps: [settle] }
    - { name: settling, steps: [{ expect: { event: { opencode.abort: {} } } }, settle] }
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - settle
  - expect: { process: proxy, is: { timers: { $save: at_rest } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - ${case.steps}
  - expect: { process: proxy, is: { timers: { $gt: $at_rest } } }
  - moment: deleted
  - tell: { to: opencode, emit: [deleted] }
  - expect: { event: { notice: { method: turn/ended, params: { status: failed } } } }
  - settle
  - expect: { process: proxy, is: { timers: $at_rest } }
  - never: { event: { opencode.abort: {} }, since: deleted, for: 15s }
  - never: { event: { opencode.prompt: {} }, since: deleted }
