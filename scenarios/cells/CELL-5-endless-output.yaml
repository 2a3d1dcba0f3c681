# A server that drains a script's output before anything else never gets to its deadlines or to a terminate.
format: 1
id: CELL-5
summary: A script that emits for ever can still be waited on and terminated.
steps:
  # One text a millisecond. At full speed Codex's host fills a 64 MiB frame between two steps; see CELL-36.
  - cell-execute:
      session: s
      source: 'for (;;) { text("lots"); for (const now = Date.now(); Date.now() === now;); }'
      yield_time: 1ms
    ok: { cell: "1", state: yielded, output: { $each: lots } }
    within: 5s
  - within: 5s
    repeat:
      until: { reply: { method: cell-wait, result: { output: { $contains: lots } } } }
      times: 50
      steps:
        - cell-wait: { session: s, cell: 1, yield_time: 100ms }
          ok: { cell: "1", live: true, state: yielded, output: { $each: lots } }
  - cell-terminate: { session: s, cell: 1 }
    ok: { cell: "1", live: true, state: terminated, output: { $each: lots } }
    within: 5s
  - cell-shutdown: { session: s }
