# Recovery took the empty workspace of a new sandbox for an agent's work, and deleted the user's files.
format: 1
id: REG-credentials-7
summary: A sandbox that is deleted and made anew under a run costs the user no file.
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1m }] } }
  - run: { as: runs-1, sandbox: box-a, workspace: project }
  - wait: 1s
  - kill: sandbox
  - remove: sandboxes/box-a
  - sandboxes: {}
  - cancel-run: { sandbox: box-a }
  - wait: 1s
  - sandboxes: { box-a: {} }
  - run: { sandbox: box-a, workspace: project }
  - expect: { file: project/a.txt, text: first }
