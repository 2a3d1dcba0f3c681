# Tries at a fixed pace would hammer a service that is down, and giving up early would strand the run.
format: 1
id: RUN-23
summary: A call is repeated at doubling pauses for `link_timeout`, and an open run's teardown after 5 s, 10 s and 20 s.
sweep:
  case:
    # Tries come at 0, 100, 300, 700 and 1500 ms.
    - { name: last-try-at-the-deadline, timeout: 700ms, ends: 700ms, tries: 4, recovered: 37100ms }
    - { name: none-past-it, timeout: 699ms, ends: 300ms, tries: 3, recovered: 35900ms }
given:
  settings: { runs: { link_timeout: $case.timeout } }
  sandboxes: { box: { agent: [pause, { write: { workspace/a.txt: agent } }] } }
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: agent.paused }
  - fault: { by: runtime, before: tcp-connect, times: always, do: { error: ECONNREFUSED } }
  - moment: cut
  # The runtime's open call is answered, and the next one finds no link.
  - expect: { event: { tcp-connect: { error: $any } }, as: refused }
  - expect: { result: r, error: sandbox-unreachable, since: refused, at: $case.ends }
  - expect: { events: { tcp-connect: {} }, since: cut, count: $case.tries }
  - tell: { to: agent }
  - wait: 30s
  - expect: { events: { log: { message: an open run cannot be torn down yet } }, count: 2 }
  - heal
  - expect: { event: { notice: { method: run/recovered } }, since: refused, at: $case.recovered }
  - expect: { file: project/a.txt, text: agent }
