# A probe found the owner dead, and the release could not be written. A stranger then got its pid within the
# tolerance for start times, so every later probe found the owner alive.
format: 1
id: REG-ownership-6
summary: An owner that was found dead stays dead when its pid is reused at once.
after: OWN-1
steps:
  - kill: runtime
  - kill: p
  - fault: { by: runtime, before: { rename: "*/leases/*" }, times: always, do: { error: ENOSPC } }
  - restart: runtime
  - expect: { event: { fault: {} } }
  - next-pid: ${pid}
  - tell: { to: sh, run: [puppet] }
    ok: { pid: $pid }
  - heal
  - recover-owner: { session: s }
    ok: { status: released, fence: 2, owner: null }
