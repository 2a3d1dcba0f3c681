# A crash left a lock that named a pid. After a rebuild another process had that pid, or the host
# itself did, so the lock looked held until somebody deleted it.
format: 1
id: FIELD-25
summary: A crashed runtime's lock is broken at once, whoever has its pid now.
like: CRED-5
sweep:
  heir:
    - { name: stranger, steps: [{ start: { program: puppet } }, { restart: runtime }], is: puppet }
    - { name: itself, steps: [{ restart: runtime }], is: runtime }
steps:
  - fault: { by: runtime, after: { file-write: "*/auth.json.lock" }, do: kill }
  - run: { sandbox: box }
    error: { code: lost }
  - expect: { file: home/.codex/auth.json.lock, json: { pid: { $save: pid } } }
  - next-pid: "${pid}"
  - ${heir.steps}
  - expect: { event: { notice: { method: run/recovered } }, within: 1s }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - expect: { file: home/.codex, entries: [auth.json] }
  - expect: { process: "${heir.is}", is: { alive: true, pid: "${pid}" } }
  - never: { signal: {}, by: runtime }
