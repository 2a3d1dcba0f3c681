# A pane whose agent has not reported its thread can still be adopted: /status names it.
format: 1
id: OWN-5
summary: Adoption with no thread named discovers it, and its rollout.
like: OWN-1
steps:
  - adopt: { session: s, pane: p }
    ok: { status: live, link: { thread: $thread, rollout: "${root}/${rollout}" } }
  - expect: { order: [{ tui.status: { thread: $thread } }, { file-read: { path: $rollout }, by: runtime }] }
