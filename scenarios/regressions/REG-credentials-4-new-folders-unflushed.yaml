# Of the folders made for a first edit, only the lowest two were flushed, so a power loss could take the edit with the rest.
format: 1
id: REG-credentials-4
summary: An edit that comes home to a new folder survives a power loss.
given:
  sandboxes:
    box: { agent: [{ write: { workspace/a.txt: edited } }] }
steps:
  - run: { sandbox: box, workspace: new/deep/project }
    ok: { status: succeeded }
  - expect: { event: { file-sync: { path: new } } }
  - power-loss
  - expect: { file: new/deep/project/a.txt, text: edited }
