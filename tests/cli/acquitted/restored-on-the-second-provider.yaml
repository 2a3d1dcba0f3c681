# Recovery's provider answers for another thread, and the restore then starts a sound one.
format: 1
id: restored-on-the-second-provider
seed: 0
best-effort: true
steps:
  - fault: { by: runtime, before: { rename: "*/leases/*" }, nth: 4, do: kill }
  - programs: { codex: [puppet, "--script-json", "{\"ignore-eof\":true,\"ignore-term\":true}"] }
  - open-session: { session: chat-puppet-sessions-35, provider: codex, as: sessions-36 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000029304f38 } } }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: {} }
  - restore: { session: chat-puppet-sessions-35, as: sessions-39 }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: another-thread } } }
  - reply: { from: codex, result: {} }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000029304f38 } } }
  - reply: { from: codex, result: { thread: { id: 0199a213-81c0-7800-8aa1-000029304f38 } } }
