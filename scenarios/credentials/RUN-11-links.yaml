# The agent replaced a file with a link, as `ln -sf` does. Links did not come back, so the user's file was deleted.
format: 1
id: RUN-11
summary: A link within the folder comes back. In place of any other, the user keeps what was there.
given:
  files: { project/CLAUDE.md: notes, project/AGENTS.md: rules, project/key: secret, project/docs/a.md: page, project/old/b.md: moved }
  sandboxes:
    box:
      agent:
        - write: { workspace/new/b.md: moved }
        - link: { workspace/CLAUDE.md: AGENTS.md, workspace/old: new, workspace/key: ../home/key, workspace/docs: /usr/share/doc }
steps:
  - run: { sandbox: box, workspace: project }
    ok: { status: succeeded }
  - expect: { file: project, entries: [AGENTS.md, CLAUDE.md, docs, key, new, old] }
  - expect: { file: project/CLAUDE.md, text: rules }
  - write: { file: project/new/b.md, text: through the link }
  - expect: { file: project/old/b.md, text: through the link }
  - expect: { file: project/key, text: secret }
  - expect: { file: project/docs/a.md, text: page }
