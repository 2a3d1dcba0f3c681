# After a restart the provider that should replace a survivor does not start, and the disk may be full as well.
format: 1
id: OWN-54
summary: A replacement that fails leaves the lease released, at the next check if the release could not be stored.
given:
  scripts: { codex: { ignores: [end-of-input] } }
  settings: { ownership: { renew_every: 1s } }
sweep:
  release:
    - { name: stored, faults: [], logged: no owner could be started, stuck: 0 }
    - name: fails
      # The survivor's release and the reservation come first.
      faults: [{ fault: { by: runtime, before: { rename: "*/leases/*" }, nth: 3, do: { error: ENOSPC } } }]
      logged: the session's lease is stuck
      stuck: { $ge: 1 }
steps:
  - open-session: { session: s, provider: codex }
  - kill: runtime
  - fault: { by: runtime, before: { spawn: codex }, do: { error: ENOMEM } }
  - ${release.faults}
  - restart: runtime
  - expect: { event: { log: { level: warn, message: $release.logged } } }
  - wait: 2s
  - get-owner: { session: s }
    ok: { status: released, fence: 3 }
  - expect: { events: { log: { message: the session's lease is stuck } }, count: $release.stuck }
  - prompt: { session: s, text: Hello }
    ok: { status: started }
