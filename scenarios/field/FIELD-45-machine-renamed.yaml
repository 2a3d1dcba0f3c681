# Under a new host name the machine's own owner looked foreign, and its lease was never freed.
format: 1
id: FIELD-45
summary: A renamed machine recovers its living owner, and releases its dead one.
after: OWN-1
sweep:
  case:
    - { name: alive, steps: [], status: live }
    - { name: dead, steps: [{ kill: p }], status: released }
    - { name: rebooted, steps: [power-loss], status: released }
steps:
  - kill: runtime
  - ${case.steps}
  - hostname: laptop-2
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: $case.status, stage: null }
