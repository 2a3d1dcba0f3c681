# The pane had moved on to another thread, but the rollout and an old status box still named the first.
format: 1
id: OWN-22
summary: A pane that is on another thread is refused, whatever is on disk or already on screen.
like: OWN-1
steps:
  - type: { pane: p, text: "/status\r" }
  - expect: { event: { tui.status: { thread: $thread } } }
  - tell: { to: p, switch: 0199a213-81c0-7800-8aa1-000000000002 }
  # A slow answer leaves the old box as the only one for the first few looks.
  - settle
  - freeze: p
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - wait: 600ms
  - thaw: p
  - expect: { result: x, error: wrong-thread }
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
