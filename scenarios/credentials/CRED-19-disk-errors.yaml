# A failed copy-back must clean up after itself, or its lock holds up the next one.
format: 1
id: CRED-19
summary: A full disk or a failed rename fails restore, and leaves the home as it was.
like: CRED-5
sweep:
  case:
    - { name: full-disk, at: { file-write: "*/auth.json.draft" }, error: ENOSPC }
    - { name: failed-flush, at: { file-sync: "*/auth.json.draft" }, error: EIO }
    - { name: failed-rename, at: { rename: home/.codex/auth.json }, error: EIO }
    - { name: no-room-for-the-lock, at: { file-write: "*/auth.json.lock" }, error: ENOSPC }
steps:
  - fault: { by: runtime, before: "${case.at}", do: { error: "${case.error}" } }
  - run: { sandbox: box }
    error: { code: restore-failed, message: { $contains: home/.codex/auth.json } }
  - expect: { file: home/.codex/auth.json, text: "${at1}" }
  - expect: { file: home/.codex, entries: [auth.json] }
