# A yield time is cut down only where it would overflow the clock.
format: 1
id: CELL-44
summary: A cell that is given 20 hours yields after 20 hours.
steps:
  - cell-execute: { as: x, session: s, source: "await new Promise(() => {})", yield_time: 20h }
  - expect: { result: x, ok: { state: yielded }, at: 20h }
