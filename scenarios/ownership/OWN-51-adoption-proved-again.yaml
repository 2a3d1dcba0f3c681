# The pane of an adoption that a crash cut short is the user's, and may be in any state.
format: 1
id: OWN-51
summary: An adoption is proved again while a turn runs or with no rollout yet, but not once its rollout is gone.
like: OWN-1
given:
  panes: { new: { runs: codex } }
  scripts: { codex: { turns: [[stall]] } }
  settings: { ownership: { proof_timeout: 1s } }
vars:
  live: { status: live, stage: null, fence: 1, link: { origin: adopted } }
sweep:
  case:
    - { name: turn-runs, pane: p, before: [{ type: { pane: p, text: "Think\r" } }], after: [{ restart: runtime }], lease: $live }
    - { name: no-rollout-yet, pane: new, before: [], after: [{ restart: runtime }], lease: $live }
    - name: rollout-gone
      pane: p
      before: []
      after: [{ remove: $rollout }, { restart: runtime }]
      lease: { status: released, fence: 2 }
    - name: store-fails-at-first
      pane: p
      before: []
      after:
        # Neither the new handle nor the release is stored, so the pane stays claimed.
        - fault: { by: runtime, before: { rename: "*/leases/*" }, do: { error: ENOSPC }, times: 2 }
        - restart: runtime
        - expect: { event: { log: { message: the session's lease is stuck } } }
      lease: ${live}
steps:
  - ${case.before}
  - fault: { by: runtime, after: { file-write: "*/store/sessions/*" }, do: kill }
  - adopt: { session: s, pane: $case.pane }
    error: lost
  - ${case.after}
  - recover-owner: { session: s }
    ok: ${case.lease}
  - never: { callback: { method: ui/reveal } }
  - never: { mark: { name: claims-overlapped } }
  - never: { signal: {}, by: runtime }
