# A failed restore was only logged, so a run whose work never came home counted as a success.
format: 1
id: CRED-8
summary: A failed restore fails a run whose provider succeeded.
given:
  files:
    home/.codex/auth.json: { json: { tokens: { account_id: ann, refresh_token: refresh-undated } }, mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { workspace/report.txt: done } }] }
steps:
  - fault: { by: sandbox, before: { file-read: "*/workspace/report.txt" }, do: { error: EIO } }
  - run: { sandbox: box }
    error: { code: restore-failed }
