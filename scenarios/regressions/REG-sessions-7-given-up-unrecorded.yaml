# The caller heard that a prompt would never be sent. The store had not taken that, and the next runtime sent it.
format: 1
id: REG-sessions-7
summary: A queued prompt that is given up is in doubt if the store cannot record that.
given: { scripts: { opencode: { turns: [[stall]] } } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second, during_turn: wait }
    ok: { status: queued, message: m2 }
  - fault: { by: runtime, before: { rename: "*/sessions/*" }, times: always, do: { error: ENOSPC } }
  - stop-session: { session: s }
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: m2, maybe_delivered: true } } } }
