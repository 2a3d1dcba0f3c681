# Release 0.1.0 knew an owner only by its start time and host name. One second off, it was never recovered.
format: 1
id: LEASE-9
summary: A lease with no `birth` is recovered within the tolerance, whatever the host is called, and gets one.
after: OWN-1
steps:
  - get-owner: { session: s }
    ok: { owner: { $save: owner }, link: { $save: link } }
  - kill: runtime
  - write:
      file: runtime/store/leases/s.json
      json:
        format: 1
        record:
          { session: s, fence: 1, status: live, token: $token, reserved_at: 0, expires_at: 0, owner: $owner, link: $link,
            home: { account: "${root}/home/.codex", workspace: $root }, outcomes: [] }
  - clock: { step: 1s }
  - hostname: laptop-2
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
  - clock: { step: 1h }
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
