# `commit-owner` is open to any caller, and must make an owner only of the reservation that it names.
format: 1
id: LEASE-4
summary: A commit needs the reservation's fence, token and pane, and a reservation is committed once.
like: OWN-1
given:
  panes: { other: { runs: codex, thread: $thread } }
steps:
  # The attempt has its proof, and is about to read the pane's process again.
  - hold: { actor: x, before: process-list, nth: 2 }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - get-owner: { session: s }
    ok: { status: reserved, token: { $save: token } }
  - commit-owner: { session: s, pane: p, thread: $thread, fence: 2, token: $token }
    error: stale-fence
  - commit-owner: { session: s, pane: p, thread: $thread, fence: 1, token: made-up }
    error: stale-fence
  - commit-owner: { session: s, pane: other, thread: $thread, fence: 1, token: $token }
    error: conflict
  - commit-owner: { session: s, pane: p, thread: $thread, fence: 1, token: $token }
    ok: { $and: [{ status: live, fence: 1 }, { $save: lease }] }
  - release: x
  # The attempt that was overtaken once released the owner on its way out.
  - expect: { result: x, error: stale-fence }
  - get-owner: { session: s }
    ok: ${lease}
  - type: { pane: p, text: hello }
