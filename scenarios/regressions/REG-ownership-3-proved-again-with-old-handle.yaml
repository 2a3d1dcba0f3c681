# A terminal whose proof was cut short by a crash was proved again and went live, but its lease kept
# the handle that the UI had given the previous runtime.
format: 1
id: REG-ownership-3
summary: A reservation that is proved again after a restart gets a current handle.
steps:
  - open-session: { session: s, provider: codex }
  - fault: { by: runtime, after: pty-write, do: kill }
  - handoff: { session: s, to: terminal }
    error: lost
  - restart: runtime
  - expect: { event: { callback: { method: ui/reveal } } }
  - list-panes: {}
    ok: { panes: [{ handle: { $save: current } }] }
  - get-owner: { session: s }
    ok: { status: live, owner: { place: { handle: $current } } }
