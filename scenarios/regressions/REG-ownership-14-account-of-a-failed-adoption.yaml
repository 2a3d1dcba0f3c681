# The lease kept the account that a failed adoption had named, and the next handoff found no rollout there.
format: 1
id: REG-ownership-14
summary: An adoption that fails leaves the session in its own account.
given: { panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } } }
steps:
  - adopt: { session: s, pane: p }
  - swap: { process: p, after: 1s }
  - adopt: { session: s, pane: p, thread: 0199a213-81c0-7800-8aa1-00000000000a, account: wrong }
    error: proof-failed
  - handoff: { session: s, to: native }
