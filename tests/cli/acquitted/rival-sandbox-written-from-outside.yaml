# Another run brings home a file that the scenario put in its sandbox, so this run's version goes beside it.
format: 1
id: rival-sandbox-written-from-outside
seed: 0
best-effort: true
given:
  files: { home/.codex/auth.json: {} }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-3-0-box-a, sandbox: box-a }
  - sandboxes: { box-b: { agent: [{ sleep: 10ms }] } }
  - run: { as: runs-3-0-box-b, sandbox: box-b, workspace: project }
  - fault: { by: runtime, before: remove, nth: 6, do: { delay: 1ms } }
  - wait: 10ms
  - write: { file: sandboxes/box-b/workspace/a.txt, text: "runs-4 in sandboxes/box-b/workspace" }
  - sandboxes: { box-a: { agent: [{ write: { workspace/a.txt: runs-6 } }] } }
  - run: { sandbox: box-a, workspace: project }
