# The plain life of a session. It uses nothing that only a fake has, so it also runs on the real Codex.
format: 1
id: SESSION-1
summary: A Codex session completes a turn, is interrupted in the next, and is restored after a crash.
given:
  scripts:
    codex: { turns: [ { when: first, do: [ { say: one } ] }, { when: second, do: [ { say: working }, stall ] } ] }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: first }
  - expect: { event: { notice: { method: turn/text, params: { text: one } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/text, params: { text: working } } } }
  - interrupt: { session: s }
    ok: { status: sent }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
  # This interrupt may come before the provider has begun the turn.
  - prompt: { session: s, text: second again }
  - interrupt: { session: s }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
  - restart: runtime
  - restore: { session: s }
    ok: { thread: "${thread}", active_turn: null }
  - prompt: { session: s, text: third }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
