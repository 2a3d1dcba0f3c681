# With a reused pid, only the start time shows the user that it was another process.
format: 1
id: PROOF-17
summary: A proof that another process gave names both processes, and the time between their starts.
like: OWN-1
sweep:
  pid:
    - { name: same, value: same, mark: pid-reused-mid-proof }
    - { name: other, value: 4242, mark: process-swapped-mid-proof }
steps:
  - expect: { process: p, is: { pid: { $save: old } } }
  - hold: { actor: x, before: { pty-write: p } }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - swap: { process: p, pid: $pid.value, after: 1s }
  - expect: { process: p, is: { pid: { $save: new } } }
  - release: x
  - expect:
      result: x
      error: { message: { $glob: "pid ${old} was replaced during the proof by pid ${new}, started 1* ms later" } }
  - expect: { events: { mark: { name: $pid.mark } }, count: 1 }
