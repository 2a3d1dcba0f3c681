# The abort was slow, and hit the answer after a compaction. That has another parent, so the turn ended as interrupted.
format: 1
id: REG-queue-24
summary: An answer that the proxy's own abort cuts off is asked for again, also after a compaction.
given:
  settings: { queue: { interrupt_timeout: 1ms } }
  scripts: { opencode: { turns: [[{ wait: 50ms }, overflow], [{ wait: 50ms }, { say: Done. }]], lag: 2ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: hello }
  - tell: { call: abort, do: { delay: 70ms }, to: opencode }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_m1_again } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
