# A model corrects its script from what comes back, so odd values and misused globals must read plainly.
format: 1
id: CELL-43
summary: Odd values are shown, odd throws are described, and a misused global throws.
steps:
  - cell-execute: { session: s, source: throw null }
    ok: { error: { $starts: "null (thrown by the script" } }
  - cell-execute: { session: s, source: 'const bare = new Error("bare"); bare.stack = ""; throw bare' }
    ok: { error: "Error: bare" }
  - cell-execute: { session: s, source: throw Object.create(null) }
    ok: { error: the script threw a value that cannot be shown }
  - cell-execute: { session: s, source: 'text("cut \ud83d"); text(() => {}); try { exit() } catch { text("too late") }' }
    ok: { state: result, output: ["cut \uFFFD", undefined], error: null }
  - cell-execute:
      session: s
      source: |
        const draws = Array.from({ length: 64 }, Math.random);
        text(new Set(draws).size == 64 && draws.every(x => x >= 0 && x < 1) && draws.some(x => x > 0.5));
        text(new Date().getFullYear() > 2020);
    ok: { output: ["true", "true"] }
  - cell-execute: { session: s, tools: [{ name: 2-go2$ }, { name: a1 }], source: text(Object.keys(tools)) }
    ok: { output: ['["__go2$","a1"]'] }
  # Setting so many takes hundreds of slices, which the simulator counts in minutes.
  - cell-execute:
      as: timers
      session: s
      yield_time: 1h
      source: |
        const idle = () => {}, set = () => setTimeout(idle, 1e9);
        for (let i = 1; i < 10000; i++) set();
        clearTimeout(set());
        set();
        text("all set");
        set();
  - expect: { result: timers, ok: { output: [all set], error: a script can have at most 10000 timers }, within: 1h }
