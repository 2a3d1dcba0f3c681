# What is written in the sandbox of a run whose provider is never started comes home too.
format: 1
id: written-before-a-refused-start
seed: 0
best-effort: true
given:
  sandboxes: { box-a: {}, box-b: {}, box-c: {} }
  files: { project/private.txt: {} }
steps:
  - fault: { by: runtime, before: { rename: "*store/runs*" }, nth: 11, do: { delay: 1ms } }
  - run: { sandbox: box-c }
  - run: { sandbox: box-b }
  - run: { sandbox: box-a, workspace: project }
  - run: { as: runs-5, sandbox: box-a, workspace: project }
  - write: { file: sandboxes/box-a/workspace/private.txt, text: "runs-5 in sandboxes/box-a/workspace" }
  - kill: sandbox
  - sandboxes: {}
