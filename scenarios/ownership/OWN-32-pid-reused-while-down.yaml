# The owner died while the runtime was down, and a stranger with its pid was taken for it.
format: 1
id: OWN-32
summary: A stranger with the dead owner's pid does not keep the lease, and is left alone.
after: OWN-1
steps:
  - kill: runtime
  - kill: p
  - wait: 10s
  - next-pid: ${pid}
  - tell: { to: sh, run: [puppet] }
    ok: { pid: $pid }
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: released, fence: 2, owner: null }
  - never: { signal: {}, by: runtime }
  - never: { event: { pty-write: {} }, since: restart }
  - expect: { process: puppet, is: { alive: true } }
