# Opening a session again is how a caller changes its options, and must never cost it its thread.
format: 1
id: SESSION-11
summary: The same options keep the provider, others restart it on the same thread, and another provider is refused.
steps:
  - open-session: { session: s, provider: codex, model: first }
    ok: { thread: { $save: thread }, pid: { $save: pid } }
  - open-session: { session: s }
    ok: { thread: $thread, pid: $pid }
  - open-session: { session: s, model: second }
    ok: { thread: $thread }
  - expect: { events: { frame: { json: { method: thread/resume, params: { model: second } } } }, count: 1 }
  - open-session: { session: s, provider: opencode }
    error: conflict
  - session-status: { session: s }
    ok: { provider: codex, thread: $thread, running: true }
  - expect: { events: { spawn: { args: [app-server] } }, count: 2 }
