# Recovery handed back the handle that the previous runtime had stored, which the UI no longer knew.
format: 1
id: OWN-15
summary: After a restart a terminal owner is recovered with a current handle.
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - handoff: { session: s, to: terminal }
    ok: { fence: 3, token: { $save: token }, owner: { place: { handle: { $save: old } } }, link: { rollout: { $save: rollout } } }
  - panes: { u: { runs: shell } }
  - tell: { to: ui, copy-mark: { from: t1, to: u } }
  - tell: { to: ui, save: { pty: u } }
  - expect: { process: codex, is: { pid: { $save: pid } } }
  # Keeps the restarted runtime from recovering until the panes have been listed.
  - hold: { by: runtime, before: process-read, as: probe }
  - moment: restart
  - restart: runtime
  - reached: probe
  - list-panes: {}
    ok:
      panes:
        - { mark: { thread: $thread, pane: t1 }, launch_token: null, agent: null, handle: { $save: current } }
        - { pane: u, mark: { thread: $thread } }
  - release: probe
  - recover-owner: { session: s }
    ok:
      fence: 3
      status: live
      stage: null
      owner:
        place: { tab: tab-t1, pane: t1, pty: t1, handle: { $and: [$current, { $not: $old }] } }
        identity: { pid: $pid, token: $token }
      link: { rollout: $rollout }
  - never: { event: { pty-write: {} }, since: restart }
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, state: settled }, launch_token: null }, { binding: null }] }
  - expect: { event: { file-read: { path: { $ends: "${thread}.jsonl" } }, by: runtime }, since: restart }
