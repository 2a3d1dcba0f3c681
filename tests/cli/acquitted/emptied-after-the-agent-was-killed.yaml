# The same run is torn down by two runtimes, and its workspace is emptied in between.
format: 1
id: emptied-after-the-agent-was-killed
seed: 0
best-effort: true
steps:
  - files: { project/a.txt: first }
  - sandboxes: { box-a: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-1, sandbox: box-a, workspace: project }
  - kill: runtime
  - kill: agent
  - remove: sandboxes/box-a/workspace
  - fault: { by: runtime, before: { rename: "*store/runs*" }, nth: 2, do: { error: ENOSPC } }
  - cancel-run
  - kill: runtime
  - sandboxes: { box-a: {} }
