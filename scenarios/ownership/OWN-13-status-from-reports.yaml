# Status was looked up by the pane's handle, so it broke once the UI had retired that handle.
format: 1
id: OWN-13
summary: The agent's own reports decide busy and idle, whatever has become of the handle.
after: OWN-12
steps:
  - tell: { to: ui, retire-handle: t1 }
  - report-agent: { pane: t1, state: working }
  - terminal-status: { session: s }
    ok: { status: busy }
  - wait-idle: { as: w, session: s }
  - expect: { result: w, ok: { status: null }, not-before: 250ms, within: 1s }
  - report-agent: { pane: t1, state: done }
  - terminal-status: { session: s }
    ok: { status: idle }
  - wait-idle: { session: s }
    ok: { status: idle }
