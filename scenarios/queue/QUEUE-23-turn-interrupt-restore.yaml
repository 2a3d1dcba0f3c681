# The plain life of a session behind the proxy. It uses nothing that only a fake has, so it also runs on the real OpenCode.
format: 1
id: QUEUE-23
summary: An OpenCode session completes a turn, is interrupted in the next, and is restored after a crash.
given:
  # On a busy machine, a real server takes longer than the default to start its first message.
  settings: { queue: { interrupt_timeout: 30s } }
  scripts:
    opencode: { turns: [ { when: first, do: [ { say: one } ] }, { when: second, do: [ { say: working }, stall ] } ] }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: first }
  - expect: { event: { notice: { method: turn/text, params: { text: one } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/text, params: { text: working } } } }
  - interrupt: { session: s }
    ok: { status: sent }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
  - restart: runtime
  - restore: { session: s }
    ok: { thread: $thread, active_turn: null }
  - prompt: { session: s, text: third }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
