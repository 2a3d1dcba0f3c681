# An attempt that has been overtaken must leave the newer one's claim alone, and say what became of its own.
format: 1
id: OWN-43
summary: An older attempt gives way to a newer one, whether that is reserving, has claimed the pane or owns it.
like: OWN-1
vars:
  second: { adopt: { as: y, session: s, pane: p, thread: $thread } }
  over: { code: stale-fence, message: { $ends: at fence 1 is over; the fence is now 2 } }
sweep:
  newer:
    - name: reserving
      older_waits_at: pty-write
      steps: [{ hold: { actor: y, before: { rename: "*/leases/*" } } }, $second, { reached: y }]
      then: [{ wait: 100ms }, { release: y }]
      error: ${over}
    - name: took-the-claim
      older_waits_at: pty-write
      steps: [{ hold: { actor: y, before: pty-write } }, $second, { reached: y }]
      then: [{ expect: { events: { mark: { name: claims-overlapped } }, count: 1 } }, { release: y }]
      error: ${over}
    - name: claimed-first
      older_waits_at: process-read
      steps: [{ hold: { actor: y, before: pty-write } }, $second, { reached: y }]
      then: [{ wait: 100ms }, { release: y }]
      error: ${over}
    - name: settled
      older_waits_at: process-read
      steps: [$second, { expect: { event: { reply: { id: y } } } }]
      then: []
      error: { code: conflict, message: { $ends: whose owner runs there } }
steps:
  - hold: { actor: x, before: $newer.older_waits_at }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - ${newer.steps}
  - release: x
  - ${newer.then}
  - expect: { result: x, error: $newer.error }
  - expect: { result: y, ok: { status: live, fence: 2 } }
