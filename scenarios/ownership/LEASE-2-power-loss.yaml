# A power loss may drop whatever was not flushed. It must not tear a lease or take a fence back.
format: 1
id: LEASE-2
summary: After a power loss at any write of an adoption, the lease parses and is released.
like: OWN-1
steps:
  - fault: { actor: x, after: [file-write, file-sync, rename], nth: each, do: power-loss }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { result: x }
  - power-loss
  - write: { file: $rollout, text: '{"type":"session_meta","payload":{"id":"${thread}"}}' }
  - panes: { p: { runs: codex, thread: $thread } }
  - restart: runtime
  - recover-owner: { as: check, session: s }
  - expect: { result: check }
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live, link: { thread: $thread } }
  - never: { reply: { method: recover-owner, result: { status: { $or: [live, reserved] } } } }
