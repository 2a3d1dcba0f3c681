# A pause that comes too soon stalls a script that nobody waits for, and one that comes too late lets the server grow.
format: 1
id: CELL-42
summary: A script is paused past 1 MiB of unread output or of unsent frames, and goes on once that is taken.
vars:
  # An item of output takes 31 bytes beside its text.
  flood: |
    yield_control();
    await new Promise(wake => setTimeout(wake, 1));
    for (let i = 1; i < 32; i++) text("x".repeat(32768 - 31));
sweep:
  case:
    - name: output-at-the-limit
      steps:
        - cell-execute: { session: s, source: '${flood} text("x".repeat(32768 - 31)); notify("done")' }
        - expect: { event: { callback: { method: cell/notify } }, within: 1s }
        - cell-wait: { session: s, cell: 1 }
          ok: { state: result, output: { $len: 32 } }
    - name: output-past-it
      steps:
        - cell-execute: { session: s, source: '${flood} text("x".repeat(32768 - 30)); notify("done")' }
        - never: { event: { callback: { method: cell/notify } }, for: 200ms }
        - cell-wait: { session: s, cell: 1 }
          ok: { state: result, output: { $len: 32 } }
    - name: runtime-reads-nothing
      steps:
        - cell-execute:
            session: s
            source: |
              yield_control();
              await new Promise(wake => setTimeout(wake, 500));
              for (let i = 1; i <= 4; i++) {
                text(i);
                if (i < 4) notify("x".repeat(400000));
                await new Promise(wake => setTimeout(wake, 1));
              }
        - freeze: runtime
        - wait: 1s
        - expect: { events: cell.emitted, are: [{ texts: ["1"] }, { texts: ["2"] }, { texts: ["3"] }] }
        - thaw: runtime
        - cell-wait: { session: s, cell: 1 }
          ok: { state: result, output: ["1", "2", "3", "4"] }
steps:
  - answer: { callback: cell/notify, result: {} }
  - ${case.steps}
