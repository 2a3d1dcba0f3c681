# The agent left more than folder_limit, and the scenario made that less before it was fetched.
format: 1
id: folder-shrunk-by-the-scenario
seed: 1
best-effort: true
given:
  settings: { runs: { folder_limit: 27 } }
  files: { home/.codex/auth.json: {}, project/a.txt: first, project/notes.txt: notes, project/private.txt: { text: private } }
steps:
  - sandboxes: { box-a: { agent: [{ write: { workspace/d/e.txt: runs-3-0-box-a } }, { sleep: 10ms }] } }
  - run: { as: runs-3-0-box-a, sandbox: box-a, workspace: project }
  - sandboxes: { box-b: { agent: [{ sleep: 10ms }] } }
  - run: { sandbox: box-b }
  - write: { file: sandboxes/box-a/workspace/d/e.txt, text: deep }
