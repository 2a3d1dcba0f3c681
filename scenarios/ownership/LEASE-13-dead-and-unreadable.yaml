# A process table that refuses to look one pid up can still show that the pid is not in it.
format: 1
id: LEASE-13
summary: An owner that cannot be looked up is dead if the list of processes lacks it, and that needs no UI.
after: OWN-1
steps:
  - kill: runtime
  - kill: p
  - fault: { by: runtime, before: process-read, do: { error: EACCES }, times: always }
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: released, fence: 2 }
  - never: { event: { callback: {} }, since: restart }
