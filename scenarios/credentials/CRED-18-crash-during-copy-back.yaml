# A crash must neither tear the user's file nor leave a lock that stops every later run.
format: 1
id: CRED-18
summary: After a crash at any point of copy-back the file is whole, and a later run cleans up.
like: CRED-14
sweep:
  how: [kill, power-loss]
given:
  settings: { runs: { lock_timeout: 1s } }
  sandboxes:
    later: { agent: [{ write: { home/auth.json: "${at3}" } }] }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - fault:
      actor: r
      after:
        - { stat: "home/.codex*" }
        - { file-open: "home/.codex*" }
        - { file-read: "home/.codex*" }
        - { file-write: "home/.codex*" }
        - { file-sync: "home/.codex*" }
        - { rename: "home/.codex*" }
        - { remove: "home/.codex*" }
      nth: each
      do: "${how}"
  - tell: { to: agent }
  - expect: { result: r }
  - expect: { file: home/.codex/auth.json, text: { $or: ["${at1}", "${at2}"] }, mode: "0600" }
  - restart: runtime
  - run: { sandbox: later }
    ok: { status: succeeded }
  - expect: { file: home/.codex/auth.json, text: "${at3}", mode: "0600" }
  - expect: { file: home/.codex, entries: [auth.json] }
