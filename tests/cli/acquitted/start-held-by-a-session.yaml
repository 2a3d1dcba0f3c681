# The runtime reads its sessions before it takes up open runs, and that read was slow.
format: 1
id: start-held-by-a-session
seed: 0
best-effort: true
given:
  files: { home/.codex/auth.json: {} }
  sandboxes: { box-b: {} }
steps:
  - fault: { by: runtime, before: { file-read: "*store/sessions/*" }, do: { delay: 1ms } }
  - fault: { by: runtime, after: { file-sync: home/.codex* }, do: power-loss }
  - open-session: { session: chat-a }
  - run: { sandbox: box-b }
  - open-session: {}
