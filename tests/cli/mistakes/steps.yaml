format: 1
id: steps
steps:
  - wiat: 1s
  - wait: 5
  - wait
  - expect:
    result: x
  - signal: { to: runtime, signal: TREM }
  - signal: runtime
  - hold: { actr: x, before: rename }
  - hold: { by: runtime, before: renam }
  - fault: { before: rename, do: explode }
  - fault: { before: rename, do: { error: ENOSPACE } }
  - fault: { before: rename, do: delay, times: 0 }
  - expect: { file: a, process: runtime }
  - prompt: { as: p, session: s }
    ok: {}
  - 42
