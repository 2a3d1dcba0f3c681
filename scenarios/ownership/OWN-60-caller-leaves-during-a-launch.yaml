# A caller that has gone has not refused the terminal, and the UI may still open it.
format: 1
id: OWN-60
summary: A launch that the UI had not answered when the caller left is not rolled back.
steps:
  - open-session: { session: s, provider: codex }
  - list-panes: {}
  - freeze: ui
  - handoff: { as: x, session: s, to: terminal }
  - expect: { event: { callback: { method: ui/open-terminal } } }
  - close: runtime
  - expect: { event: { exit: {}, by: runtime } }
  - expect: { file: runtime/store/leases/s.json, json: { record: { status: reserved, fence: 3 } } }
  - thaw: ui
  - restart: runtime
  - expect: { events: { spawn: { args: [app-server] } }, count: 1 }
