# A draft that a crash had left in the user's folder went to the next sandbox as one of the user's files.
format: 1
id: REG-credentials-12
summary: An agent gets the user's files, and no draft that the runtime left among them.
given:
  files: { project/a.txt: whole, project/.0123456789abcdef.sessim-draft: ha }
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 1m }] } }
  - run: { as: x, sandbox: box-a, workspace: project }
  - wait: 1s
  - expect: { file: sandboxes/box-a/workspace/a.txt, text: whole }
  - expect: { file: sandboxes/box-a/workspace/.0123456789abcdef.sessim-draft, exists: false }
  - expect: { result: x, ok: { status: succeeded }, within: 2m }
