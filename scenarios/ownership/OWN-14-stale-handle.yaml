# With its handle retired and its launch token forgotten, a live terminal could be neither checked nor closed.
format: 1
id: OWN-14
summary: An owner with a retired handle is found again, awaited and closed by its new handle.
after: OWN-12
steps:
  - tell: { to: ui, retire-handle: t1 }
    ok: { panes: [{ handle: { $and: [{ $not: $handle }, { $save: fresh }] } }] }
  - reload-panes: {}
  - recover-owner: { session: s }
    ok: { status: live, owner: { place: { pty: t1, tab: tab-t1, pane: t1, handle: $fresh } } }
  - wait-exit: { as: w, session: s }
  - settle
  - expect: { result: w, pending: true }
  - close-terminal: { session: s }
    ok: { rollout: $rollout }
  - expect: { result: w, ok: { exited: true, pty: t1 } }
  - expect:
      events: { callback: { method: ui/close-terminal } }
      are: [{ callback: { params: { handle: $fresh } } }]
  - expect: { events: { tui.status: {} }, count: 1 }
