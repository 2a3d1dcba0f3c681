# A crashed runtime's record named a pid that had since gone to another program, which was killed in its
# place.
format: 1
id: SESSION-6
summary: A stranger with the pid of a recorded provider gets no signal.
given:
  scripts: { puppet: { ignore-eof: true } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { pid: { $save: pid } }
  - kill: runtime
  - expect: { event: { exit: {}, by: codex } }
  - wait: 10s
  - next-pid: ${pid}
  - start: { program: puppet, as: stranger }
  - restart: runtime
  - restore: { session: s }
  - expect: { process: stranger, is: { alive: true, pid: "${pid}" } }
  - never: { signal: { to: puppet } }
