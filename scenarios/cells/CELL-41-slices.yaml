# Other cells run only between slices. The simulator charges for each slice, so a script's time shows where they end.
format: 1
id: CELL-41
summary: A slice ends after 32 outputs or 8 MiB of large allocations, and a long computation gets dearer.
sweep:
  case:
    - { name: 31-outputs, times: 31, do: text(i), takes: 0ms }
    - { name: 32-outputs, times: 32, do: text(i), takes: 1ms }
    # Each costs half of those before it, and at least 1 ms: 1, 1, 1, 1.5 and 2.25, each rounded up.
    - { name: five-slices, times: 160, do: text(i), takes: 8ms }
    - { name: under-8-MiB, times: 255, do: new ArrayBuffer(32768), takes: 0ms }
    - { name: 8-MiB, times: 256, do: new ArrayBuffer(32768), takes: 1ms }
    - { name: 8-MiB-in-two, times: 2, do: new ArrayBuffer(4 << 20), takes: 1ms }
    - { name: small-allocations, times: 300, do: new ArrayBuffer(32000), takes: 0ms }
    # Of the slices that end in a wait, one in 32 is charged.
    - { name: 31-waits, times: 31, do: await tools.ask(), takes: 0ms }
    - { name: 32-waits, times: 32, do: await tools.ask(), takes: 1ms }
steps:
  - answer: { callback: tool/call, result: null }
  - cell-execute: { as: x, session: s, tools: [{ name: ask }], source: "for (let i = 0; i < ${case.times}; i++) ${case.do}" }
  - expect: { result: x, ok: { state: result, error: null }, at: $case.takes }
