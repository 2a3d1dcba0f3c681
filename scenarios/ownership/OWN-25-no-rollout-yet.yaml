# A conversation that has had no turn has a thread id but no rollout, and must still be adoptable.
format: 1
id: OWN-25
summary: A new conversation is adopted with no rollout path, and recovered by a fresh proof.
given:
  panes: { p: { runs: codex } }
steps:
  - expect: { event: { tui.started: { thread: { $save: thread } } } }
  - adopt: { session: s, pane: p }
    ok: { status: live, fence: 1, link: { thread: $thread, rollout: null } }
  - handoff: { session: s, to: native }
    error: no-rollout
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1, link: { thread: $thread } }
