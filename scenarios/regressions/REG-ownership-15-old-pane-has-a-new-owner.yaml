# A handoff closed the pane of its session's last owner, in which another session's owner ran by then.
format: 1
id: REG-ownership-15
summary: A handoff leaves open a former pane that another session has adopted.
given: { panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } } }
steps:
  - adopt: { session: a, pane: p }
  - kill: p
  - tell: { to: sh, run: [codex] }
  - adopt: { session: b, pane: p }
  - handoff: { session: a, to: native }
  - wait: 1s
  - get-owner: { session: b }
    ok: { status: live }
