# A run whose end could not be recorded was torn down again, and the emptied sandbox deleted the user's files.
format: 1
id: REG-credentials-13
summary: What happens in a sandbox after its teardown does not come home.
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1s }] } }
  - run: { as: x, sandbox: box-a, workspace: project }
  - wait: 500ms
  - fault: { by: runtime, before: { rename: "*store/runs*" }, do: { error: ENOSPC } }
  - expect: { result: x, ok: { status: succeeded } }
  - remove: sandboxes/box-a/workspace/a.txt
  - run: { sandbox: box-a, workspace: project }
    ok: { status: succeeded }
  - expect: { file: project/a.txt, text: first }
