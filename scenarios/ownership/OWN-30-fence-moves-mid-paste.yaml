# Only the first chunk of a long paste was checked, so the rest went to whoever owned the pane next.
format: 1
id: OWN-30
summary: A long write stops at the chunk where the fence moved, and the caller is told.
after: OWN-1
steps:
  - hold: { actor: w, before: { pty-write: p }, nth: 2 }
  - type: { as: w, pane: p, text: { $repeat: x, size: 3000 } }
  - reached: w
  - settle
  - swap: { process: p }
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live, fence: 3 }
  - release: w
  - expect: { result: w, error: { code: stale-fence, message: { $contains: 1024 of 3000 bytes } } }
  - expect: { events: { pty-write: {}, actor: w }, count: 1 }
