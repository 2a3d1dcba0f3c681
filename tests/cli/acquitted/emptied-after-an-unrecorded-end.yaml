# A run's end cannot be recorded, so the next runtime takes its emptied workspace for the agent's doing.
format: 1
id: emptied-after-an-unrecorded-end
seed: 0
best-effort: true
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-1, sandbox: box-a, workspace: project }
  - kill: runtime
  - remove: sandboxes/box-a/workspace
  - fault: { by: runtime, before: { rename: "*store/runs*" }, nth: 2, do: { error: ENOSPC } }
  - cancel-run: {}
  - kill: runtime
  - sandboxes: { box-a: {} }
  - run: { sandbox: box-a, workspace: project }
