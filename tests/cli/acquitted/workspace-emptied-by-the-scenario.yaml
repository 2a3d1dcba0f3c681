# A workspace that is emptied in the sandbox of an open run looks like the agent's doing.
format: 1
id: workspace-emptied-by-the-scenario
seed: 0
best-effort: true
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-1, sandbox: box-a, workspace: project }
  - kill: runtime
  - remove: sandboxes/box-a/workspace
  - sandboxes: { box-a: {} }
  - run: { sandbox: box-a, workspace: project }
