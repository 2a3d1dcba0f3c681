# A commit that is refused must not have written half of itself first.
format: 1
id: LEASE-18
summary: A commit for an owner that is live already changes nothing.
after: OWN-1
steps:
  - moment: live
  - commit-owner: { session: s, pane: p, thread: $thread, fence: 1, token: $token }
    error: stale-fence
  - never: { event: { file-write: {}, by: runtime }, since: live }
