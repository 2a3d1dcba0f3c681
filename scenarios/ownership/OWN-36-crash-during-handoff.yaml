# A crash in the middle of a handoff must never leave two owners, nor none without saying why.
format: 1
id: OWN-36
summary: A handoff cut short at any write is finished, rolled back, or left to the user with a reason.
like: OWN-1
given:
  # A native owner that outlives the runtime is the harder case.
  scripts: { codex: { ignores: [end-of-input] } }
sweep:
  direction:
    - { name: to-native, to: native, first: [] }
    - { name: to-terminal, to: terminal, first: [{ handoff: { session: s, to: native } }] }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - ${direction.first}
  # Just before each write begins, and just after each has landed.
  - fault: { actor: x, after: [{ file-open: "*.tmp" }, rename], nth: each, do: kill }
  - handoff: { as: x, session: s, to: $direction.to }
  - expect: { result: x }
  - restart: runtime
  - recover-owner: { as: r, session: s }
  - expect: { result: r }
  - get-owner: { session: s }
    ok:
      $or:
        - { status: live, stage: null, link: { thread: $thread } }
        - { status: reserved, stage: manual-recovery }
