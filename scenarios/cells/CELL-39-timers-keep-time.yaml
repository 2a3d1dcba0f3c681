# A script that backs off with a timer hammers its tool if the timer fires early.
format: 1
id: CELL-39
summary: Timers fire in the order of their deadlines, and not before them.
steps:
  - cell-execute:
      as: x
      session: s
      source: |
        const after = (ms) => new Promise((done) => setTimeout(() => done(text(String(ms))), ms));
        await Promise.all([after(2000), after(500)]);
  - expect: { result: x, ok: { state: result, output: ["500", "2000"] }, not-before: 2s, within: 2500ms }
