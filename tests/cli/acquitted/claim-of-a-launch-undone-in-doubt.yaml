# The release of a failed launch lands and reports an error. Its pane is free all the same.
format: 1
id: claim-of-a-launch-undone-in-doubt
seed: 0
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
  settings: { ownership: { proof_timeout: 4s } }
steps:
  - adopt: { session: own-a, pane: p }
  - handoff: { session: own-a, to: native }
  - scripts: { codex: { tui: { hides-thread: true } } }
  - tell: { to: ui, refuse: [ui/close-terminal] }
  - handoff: { as: own-8, session: own-a, to: terminal }
  - fault: { actor: own-8, before: signal, times: 2, do: { error: EPERM } }
  - fault: { by: runtime, before: { file-sync: "*/leases" }, nth: 2, times: 2, do: { error: EIO } }
  - fault: { by: runtime, before: { file-open: "*/leases/*" }, nth: 2, do: { error: EMFILE } }
  - wait: 40s
  - list-panes: {}
