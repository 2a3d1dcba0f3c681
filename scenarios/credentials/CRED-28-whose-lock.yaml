# Waiting for a lock that nobody holds strands a login, and breaking one that somebody holds can tear it.
format: 1
id: CRED-28
summary: A runtime's own leftover is broken at once, and a nameless lock at its age, by the clock or by the wait.
like: CRED-5
vars:
  run: { run: { as: r, sandbox: box } }
  nameless: { write: { file: home/.codex/auth.json.lock, text: busy } }
sweep:
  case:
    - name: left-by-a-living-runtime
      steps:
        - start: { program: puppet, as: holder }
        - expect: { process: holder, is: { pid: { $save: pid }, started: { $save: started } } }
        - files: { home/.codex/auth.lock: "", home/.codex/auth.json.lock: { json: { pid: $pid, started: $started, made: auth.lock } } }
        - $run
      takes: 0s
      left: [auth.json]
    - name: beside-that-of-codex
      steps:
        - files: { home/.codex/auth.lock: "", home/.codex/auth.json.lock: { json: { pid: 4242, started: 1, made: null } } }
        - $run
      takes: 0s
      left: [auth.json, auth.lock]
    - { name: half-as-old, steps: [$nameless, { wait: 1s }, $run], takes: 1s, left: [auth.json] }
    - { name: long-dead, steps: [$nameless, { wait: 1m }, $run], takes: 0s, left: [auth.json] }
    - { name: clock-set-back, steps: [$nameless, { clock: { step: -1h } }, $run], takes: 2s, left: [auth.json] }
    - name: made-just-before-ours
      steps:
        - hold: { as: h, by: runtime, before: { file-open: home/.codex/auth.json.lock }, nth: 2 }
        - $run
        - reached: h
        - $nameless
        - release: h
      takes: 2s
      left: [auth.json]
given:
  settings: { runs: { lock_timeout: 2s } }
steps:
  - ${case.steps}
  - expect: { result: r, ok: { status: succeeded }, at: $case.takes }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - expect: { file: home/.codex, entries: $case.left }
