# Two handoffs at once would each stop the owner that the other had started.
format: 1
id: OWN-40
summary: A second handoff is refused while the first is under way, and the first completes.
steps:
  - open-session: { session: s, provider: codex }
  - hold: { actor: x, before: { pty-write: t1 } }
  - handoff: { as: x, session: s, to: terminal, operation: first }
  - reached: x
  - handoff: { session: s, to: native, operation: second }
    error: operation-conflict
  - handoff: { as: again, session: s, to: terminal, operation: first }
  - release: x
  - expect: { result: x, ok: { status: live, fence: 3, owner: { kind: terminal } } }
  - expect: { result: again, ok: { status: live, fence: 3 } }
