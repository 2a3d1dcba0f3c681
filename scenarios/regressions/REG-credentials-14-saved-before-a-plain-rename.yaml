# Where names cannot be exchanged, a file that the user saved while the draft was being written was overwritten.
format: 1
id: REG-credentials-14
summary: The user's file is looked at again just before a plain rename.
given:
  files: { project/a.txt: first }
steps:
  - sandboxes: { box-a: { agent: [{ write: { workspace/a.txt: the agent's } }] } }
  - hold: { actor: x, before: { rename: project/* } }
  - run: { as: x, sandbox: box-a, workspace: project }
  - reached: x
  - fault: { by: runtime, before: { rename: project/a.txt }, do: { error: EINVAL } }
  - write: { file: project/a.txt, text: the user's }
  - release: x
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { file: project/a.txt, text: the user's }
  - expect: { file: project/a.txt.sandbox, text: the agent's }
