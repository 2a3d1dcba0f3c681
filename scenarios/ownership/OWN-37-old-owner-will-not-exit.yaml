# A handoff sent the signal, assumed the exit, and started a second writer on the thread.
format: 1
id: OWN-37
summary: If the old owner does not exit, the handoff fails and launches nothing.
like: OWN-36
sweep:
  direction:
    - { name: to-native, to: native, first: [] }
    - { name: to-terminal, to: terminal, first: [{ handoff: { session: s, to: native } }] }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - ${direction.first}
  - get-owner: { session: s }
    ok: { $save: before }
  - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
  - handoff: { as: x, session: s, to: $direction.to }
  - expect: { result: x, error: stop-failed, not-before: 5s, within: 5500ms }
  - get-owner: { session: s }
    ok: ${before}
  - never: { event: { spawn: {} }, since: x }
