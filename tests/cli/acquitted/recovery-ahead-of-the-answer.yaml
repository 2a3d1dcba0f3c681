# An earlier run's timer began the recovery before the run's answer had gone out.
format: 1
id: recovery-ahead-of-the-answer
seed: 2
best-effort: true
given:
  settings: { runs: { lock_timeout: 3s } }
  sandboxes: { box-a: { agent: [] }, box-b: {} }
  files: { home/.codex/auth.json: {}, project/a.txt: first, project/notes.txt: notes, project/logo.bin: {}, project/d/e.txt: deep, project/private.txt: {} }
steps:
  - run: { sandbox: box-a, bridge: true }
  - write: { file: home/.codex/auth.json.lock, text: "{\"pid\": 2, \"started\": 1767225600000}" }
  - run: { sandbox: box-a, share_login: true }
  - run: { as: runs-4, sandbox: box-a, workspace: project }
