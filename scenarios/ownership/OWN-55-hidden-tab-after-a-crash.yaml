# The runtime can end between a terminal's proof and its reveal, and the user would never see that tab.
format: 1
id: OWN-55
summary: Recovery reveals an owner's tab if it is hidden, and only then.
steps:
  - open-session: { session: s, provider: codex }
  - tell: { to: ui, refuse: [ui/reveal] }
  - handoff: { session: s, to: terminal }
  - expect: { event: { log: { level: warn, message: the UI refused a call } } }
  - tell: { to: ui, refuse: [] }
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
  - list-panes: {}
    ok: { panes: [{ pane: t1, revealed: true }] }
  - recover-owner: { session: s }
  - expect: { events: { callback: { method: ui/reveal } }, since: restart, count: 1 }
