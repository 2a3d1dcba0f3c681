# The provider ran in the new, empty workspace, and the user's files were deleted as if it had removed them.
format: 1
id: REG-credentials-9
summary: A sandbox that is made anew between the upload and the provider's start costs the user no file.
given:
  files: { project/a.txt: first }
  sandboxes: { box: {} }
steps:
  - hold: { as: opening, by: runtime, before: { rename: "*store/runs*" }, nth: 2 }
  - run: { as: x, sandbox: box, workspace: project }
  - reached: opening
  - remove: sandboxes/box
  - sandboxes: { box: {} }
  - release: opening
  - expect: { result: x }
  - expect: { file: project/a.txt, text: first }
