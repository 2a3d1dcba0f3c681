# The scenario removed the sandbox's workspace after the agent had ended, so its edits could not come home.
format: 1
id: workspace-removed-before-teardown
seed: 0
best-effort: true
given:
  files: { project/tool.sh: {} }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-5, sandbox: box-a, workspace: project }
  - remove: sandboxes/box-a/workspace/tool.sh
  - kill: sandbox
  - wait: 1ms
  - sandboxes: {}
  - remove: sandboxes/box-a/workspace
