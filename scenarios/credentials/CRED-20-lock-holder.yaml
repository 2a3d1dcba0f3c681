# A lock is honoured for as long as the very process that took it lives, and no longer.
format: 1
id: CRED-20
summary: A live holder makes restore time out at 30 s; a dead one's lock is broken, though its pid is in use.
like: CRED-5
steps:
  - start: { program: puppet, as: holder }
  - expect: { process: holder, is: { pid: { $save: pid }, started: { $save: started } } }
  - write: { file: home/.codex/auth.json.lock, json: { format: 1, pid: "${pid}", started: "${started}" } }
  - run: { as: blocked, sandbox: box }
  - expect: { result: blocked, error: { code: lock-timeout }, at: 30s }
  - expect: { file: home/.codex/auth.json, text: "${at1}" }

  - expect: { file: home/.codex/auth.json.lock, json: { pid: $pid, started: $started } }
  - kill: holder
  - next-pid: "${pid}"
  - start: { program: puppet, as: stranger }
  - run: { sandbox: box }
    within: 1s
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - expect: { file: home/.codex, entries: [auth.json] }
  - expect: { process: stranger, is: { alive: true, pid: "${pid}" } }
  - expect: { events: { log: { message: breaking a stale lock } }, count: 1 }
