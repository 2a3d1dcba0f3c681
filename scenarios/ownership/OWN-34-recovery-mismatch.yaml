# Recovery must not guess. If the marks, the layout and the process do not single out the owner's
# pty, the session stays shut while the owner may be alive.
format: 1
id: OWN-34
summary: A terminal that does not match its layout or its lease is not recovered, and not replaced.
after: OWN-1
sweep:
  case:
    - name: other-incarnation
      reason: 0 ptys
      steps:
        - tell: { to: ui, save: { pty: p, pane: p, incarnation: earlier } }
    - name: two-matches
      reason: 2 ptys
      steps:
        - tell: { to: ui, copy-mark: { from: p, to: q } }
        - tell: { to: ui, save: { pty: q, pane: p } }
    - name: other-process
      reason: is not the lease's
      steps:
        # The layout now has the pane on a pty that runs another Codex.
        - tell: { to: q, run: [codex, resume, $thread] }
        - tell: { to: ui, copy-mark: { from: p, to: q } }
        - tell: { to: ui, save: { pty: q, pane: p } }
        - tell: { to: ui, save: { pty: p } }
steps:
  - panes: { q: { runs: shell } }
  - kill: runtime
  - ${case.steps}
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
    error: reconciling
  - expect: { event: { log: { level: warn, fields: { session: s, reason: { $contains: $case.reason } } } } }
  - list-panes: {}
    ok: { panes: [{ binding: null }, { binding: null }] }
  - restore: { session: s }
    error: reconciling
  - never: { event: { pty-write: {} }, since: restart }
  - never: { spawn: {}, by: runtime }
