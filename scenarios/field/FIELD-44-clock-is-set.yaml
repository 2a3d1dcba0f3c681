# Setting the clock moves the boot time, and with it every start time. A living owner passed for dead.
format: 1
id: FIELD-44
summary: An owner is recovered, and can be stopped, after the clock was set or the machine slept.
after: OWN-1
sweep:
  change:
    - { name: back-1s, steps: [{ clock: { step: -1s } }] }
    - { name: back-30s, steps: [{ clock: { step: -30s } }] }
    - { name: forward-2h, steps: [{ clock: { step: 2h } }] }
    - { name: asleep, steps: [{ suspend: 45m }] }
steps:
  - ${change.steps}
  - wait: 11s
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
  - close-terminal: { session: s }
  - expect: { process: p, is: { alive: false } }
