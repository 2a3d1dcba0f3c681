# A limit must cost only the request that passes it, and must free up again.
format: 1
id: CELL-25
summary: The 129th live cell and the 257th open request are refused, and nothing else is.
sweep:
  case:
    - name: live-cells
      steps:
        - repeat:
            times: 128
            steps:
              - cell-execute: { session: s, source: yield_control() }
                ok: { state: yielded }
        - cell-execute: { session: s, source: 'text("one more")' }
          error: { code: cell-refused, message: { $contains: too many active cells } }
        - cell-wait: { session: s, cell: 7 }
          ok: { live: true, state: result }
    - name: open-requests
      steps:
        - cell-execute: { session: s, source: "" }
        - freeze: cell-host
        - repeat:
            times: 256
            var: i
            steps:
              - cell-wait: { as: "wait-${i}", session: s, cell: 1 }
        - settle
        - cell-execute: { session: s, source: 'text("one more")' }
          error: { code: too-many-requests }
        - thaw: cell-host
        - repeat:
            times: 256
            var: i
            steps:
              - expect: { result: "wait-${i}", ok: { live: false } }
    - name: one-request-ends
      steps:
        - settings: { cells: { open_requests: 2 } }
        - cell-execute: { as: hang, session: s, source: "await new Promise(() => {})", yield_time: 60s }
        - expect: { event: { notice: { method: cell/started } } }
        - cell-execute: { as: ask, session: s, tools: [{ name: ask }], source: "await tools.ask()" }
        - expect: { event: { callback: { method: tool/call } } }
        - cell-execute: { session: s, source: 'text("one more")' }
          error: { code: too-many-requests }
        - reply: { callback: tool/call, result: null }
        - expect: { result: ask, ok: { state: result } }
        - expect: { result: hang, pending: true }
steps:
  - ${case.steps}
  - cell-execute: { session: s, source: 'text("one more")' }
    ok: { state: result, output: [one more] }
  - expect: { events: { reply: { error: { code: $any } } }, count: 1 }
