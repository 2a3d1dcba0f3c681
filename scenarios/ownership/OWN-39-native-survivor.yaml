# A provider that outlived the runtime went on writing the thread beside its replacement.
format: 1
id: OWN-39
summary: A native owner that survived a crash is seen to exit before its replacement starts.
given:
  scripts: { codex: { ignores: [end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { pid: { $save: survivor }, thread: { $save: thread } }
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, fence: 3, owner: { kind: native, identity: { pid: { $not: $survivor } } }, link: { thread: $thread } }
  - expect:
      order: [{ signal: { signal: TERM }, by: runtime }, { exit: {}, by: codex }, { spawn: { args: [app-server] } }]
      since: restart
  - expect: { process: "codex#1", is: { alive: false } }
