# A provider that nobody was given is not brought back, and no terminal can be on its way for it.
format: 1
id: OWN-53
summary: A native owner that a crash left reserved is stopped and released, without the UI.
given:
  scripts: { codex: { ignores: [end-of-input] } }
sweep:
  crash:
    - { name: before-the-spawn, nth: 1, spawns: 0, fence: 1 }
    - { name: with-its-process-on-record, nth: 2, spawns: 1, fence: 2 }
steps:
  - fault: { by: runtime, after: { file-sync: runtime/store/leases }, nth: $crash.nth, do: kill }
  - open-session: { session: s, provider: codex }
    error: lost
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: released, fence: $crash.fence }
  - expect: { events: { spawn: { name: codex } }, count: $crash.spawns }
  - never: { callback: {} }
