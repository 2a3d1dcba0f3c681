# A tab whose Codex was still starting was switched to chat view and probed, which hid the terminal
# and locked the user out of it.
format: 1
id: OWN-9
summary: A tab that is not ready in time stays a plain terminal until the user toggles it.
given:
  scripts: { codex: { tui: { loads-for: 40s } } }
steps:
  - launch-tab: { as: x, session: s, view: chat }
  - expect: { result: x, ok: { pane: t1, view: terminal, ready: false }, at: 30s }
  - never: { pty-write: {} }
  - never: { process-list: {}, by: runtime }
  - get-owner: { session: s }
    error: no-record
  - list-panes: {}
    ok: { panes: [{ view: terminal, revealed: true, binding: null }] }
  - type: { pane: t1, text: "a\x7f" }
  - expect: { event: { pty-write: { pty: t1, text: "a\x7f" } } }
  - wait: 11s
  - toggle-view: { session: s, pane: t1 }
    ok: { view: chat }
  - get-owner: { session: s }
    ok: { status: live, owner: { adopted: true, place: { pane: t1 } } }
