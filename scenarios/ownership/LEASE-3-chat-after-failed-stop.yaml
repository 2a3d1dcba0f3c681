# A stop closes the native owner's stdin, so one that then will not exit holds the lease and can serve nobody.
format: 1
id: LEASE-3
summary: After a failed stop, each prompt tries the stop again, and the chat works once that succeeds.
given:
  scripts: { codex: { ignores: [end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
  - handoff: { session: s, to: terminal }
    error: stop-failed
  - session-status: { session: s }
    ok: { running: false }
  - prompt: { session: s, message: A, text: hello }
    error: stop-failed
  - expect: { events: { spawn: { args: [app-server] } }, count: 1 }
  - heal
  - prompt: { session: s, message: A, text: hello }
    ok: { status: started }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - get-owner: { session: s }
    ok: { status: live, stage: null, fence: 3, owner: { kind: native }, link: { thread: $thread } }
