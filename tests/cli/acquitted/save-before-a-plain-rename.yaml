# The filesystem has only plain renames, and the user saved between the runtime's look and its rename.
format: 1
id: save-before-a-plain-rename
seed: 0
best-effort: true
steps:
  - fault: { by: runtime, before: { rename: project* }, do: { error: EINVAL } }
  - sandboxes: { box-b: { agent: [{ write: { workspace/b/c.txt: runs-1 } }] } }
  - hold: { actor: runs-1, before: { rename: project/* } }
  - run: { as: runs-1, sandbox: box-b, workspace: project }
  - write: { file: project/b/c.txt, text: "the user's runs-1" }
