# Two runs brought one file home at once. They shared the name of its draft, so one put the other's in place, and
# an agent's work was lost.
format: 1
id: REG-credentials-5
summary: Two runs that edit one file at once both get their version home.
steps:
  - sandboxes:
      first: { agent: [{ write: { workspace/notes.txt: of the first } }] }
      second: { agent: [{ write: { workspace/notes.txt: of the second } }] }
  - hold: { actor: x, before: { rename: project/* } }
  - run: { as: x, sandbox: first, workspace: project }
  - reached: x
  - run: { as: y, sandbox: second, workspace: project }
  - wait: 5s
  - release: x
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: project/notes.txt, text: of the first }
  - expect: { file: project/notes.txt.sandbox, text: of the second }
