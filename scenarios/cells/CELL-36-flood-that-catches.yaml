# Ending a script by throwing into it does not work on one that catches everything.
format: 1
id: CELL-36
summary: A script that emits at full speed and catches every exception yields on time and is terminated.
steps:
  - cell-execute: { session: s, source: 'for (;;) { try { text("lots") } catch {} }', yield_time: 20ms }
    ok: { state: yielded, output: { $each: lots } }
    within: 5s
  - cell-terminate: { session: s, cell: 1 }
    ok: { live: true, state: terminated, output: { $each: lots } }
    within: 5s
