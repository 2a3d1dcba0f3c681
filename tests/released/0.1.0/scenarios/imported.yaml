# A recorded session. The scenario plays the host, and a puppet the provider.
# Add `expect` steps for what should have happened.
format: 1
id: IMPORTED-1
summary: "Replays a recorded session."
given:
  scripts: { puppet: { ignore-eof: true } }
steps:
  - start: { program: puppet, as: provider }
  - wait: 4ms
  - send: { to: provider, json: { id: 1, method: initialize, params: { clientInfo: { name: host, version: "1" } } } }
  - wait: 18ms
  - send: { from: provider, json: { id: 1, result: { userAgent: "host/0.177.3 (sessim) unknown (host; 1)", codexHome: "~/.codex", platformFamily: unix, platformOs: linux } } }
  - wait: 242ms
  - close: provider
  - wait: 5ms
  - tell: { to: provider, exit: 0 }
