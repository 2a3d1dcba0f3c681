# With no rollout to go by, the lease kept the account and the workspace that a failed adoption had named.
format: 1
id: REG-ownership-18
summary: An adoption that fails leaves a thread with no turn in its own home.
given: { panes: { p: {}, q: { runs: shell } } }
steps:
  - adopt: { session: s, pane: p }
  - expect: { file: runtime/store/leases/s.json, json: { record: { home: { $save: home } } } }
  - kill: p
  - adopt: { session: s, pane: q, account: wrong, workspace: elsewhere }
    error: no-agent-process
  - expect: { file: runtime/store/leases/s.json, json: { record: { status: released, home: $home } } }
