# After a reload the runtime no longer knew which pty it had launched. It must find the terminal by
# its owner mark and the saved layout, and not be fooled by a second pty with the same mark.
format: 1
id: OWN-11
summary: A terminal owner is recovered by its mark, with no key typed.
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - handoff: { session: s, to: terminal }
    ok: { fence: 3, token: { $save: token }, owner: { place: { $save: place } }, link: { rollout: { $save: rollout } } }
  - panes: { u: { runs: shell } }
  - tell: { to: ui, copy-mark: { from: t1, to: u } }
  - tell: { to: ui, save: { pty: u } }
  - expect: { process: codex, is: { pid: { $save: pid } } }
  - moment: reload
  - reload-panes: {}
  - list-panes: {}
    ok:
      panes:
        - { pane: t1, mark: { thread: $thread, pane: t1 }, launch_token: null, agent: null }
        - { pane: u, mark: { thread: $thread } }
  - recover-owner: { session: s }
    ok:
      fence: 3
      status: live
      stage: null
      owner: { place: $place, identity: { pid: $pid, token: $token } }
      link: { rollout: { $and: [$rollout, { $starts: "${root}/home/.codex/" }] } }
  - expect: { event: { file-read: { path: { $ends: "${thread}.jsonl" } }, by: runtime }, since: reload }
  - never: { event: { pty-write: {} }, since: reload }
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, state: settled }, launch_token: null }, { binding: null }] }
