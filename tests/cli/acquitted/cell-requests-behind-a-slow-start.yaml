# Two requests waited for the runtime to load its sessions, and were then read at once.
format: 1
id: cell-requests-behind-a-slow-start
seed: 1
best-effort: true
given:
  files: {}
  settings: { cells: { open_requests: 1 } }
  scripts: { opencode: {} }
  env: {}
  sandboxes: { box-a: { agent: [] }, box-b: { agent: [] }, box-c: { agent: [] } }
steps:
  - open-session: { session: chat-puppet-sessions-6 }
  - hold: { by: runtime, before: { file-sync: "*store/sessions*" }, as: fault-1 }
  - restart: runtime
  - cell-execute: { session: cells-episode, source: "text(\"stalled\")" }
  - cell-shutdown: { session: cells-episode, as: cells-29 }
