# The host killed only the launcher's pid, and the real servers piled up.
format: 1
id: FIELD-9
summary: A stop ends the launcher, the server behind it, and a helper that left their group.
given:
  scripts: { codex: { launcher: true, ignores: [term, end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - tell: { to: codex, leave-child: session }
  - stop-session: { session: s }
  - expect: { events: { spawn: { name: codex } }, count: 3 }
  - expect: { events: { exit: {}, by: codex }, count: 3 }
