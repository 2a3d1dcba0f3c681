# Another run changed only the file's mode, and its version came home first.
format: 1
id: rival-changes-only-the-mode
seed: 0
best-effort: true
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 10ms }] } }
  - run: { as: runs-3, sandbox: box-a, workspace: project }
  - wait: 5ms
  - remove: project/a.txt
  - write: { file: sandboxes/box-a/workspace/a.txt, text: first, mode: 0600 }
  - write: { file: home/.codex/auth.json, json: { tokens: { refresh_token: rt_000004 } } }
  - sandboxes: { box-b: { agent: [refresh, { write: { workspace/a.txt: runs-5 } }] } }
  - run: { sandbox: box-b, workspace: project }
