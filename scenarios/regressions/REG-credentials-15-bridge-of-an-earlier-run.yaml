# A bridge that could not be stopped passed its run's calls on again, as those of the next run.
format: 1
id: REG-credentials-15
summary: A run gets no call of the run before.
given:
  files: { rules/AGENTS.md: rules }
steps:
  - answer: { callback: run/call, result: {} }
  - sandboxes: { box-a: { agent: [{ call: { method: ping } }] } }
  - hold: { as: collect, by: sandbox, before: { file-read: "*/instructions/AGENTS.md" } }
  - run: { as: x, sandbox: box-a, instructions: rules, bridge: true }
  - reached: collect
  - fault: { by: runtime, before: tcp-connect, times: always, do: { error: ECONNREFUSED } }
  - release: collect
  - expect: { event: { log: { fields: { step: bridge-stop } } } }
  - heal
  - expect: { result: x, error: { code: sandbox-unreachable } }
  - sandboxes: { box-a: { agent: [{ sleep: 1s }] } }
  - run: { sandbox: box-a }
    ok: { status: succeeded }
  - expect: { events: { callback: { method: run/call } }, count: 1 }
