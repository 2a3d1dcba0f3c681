# A limit that is one byte short strands work that the user was told would fit.
format: 1
id: RUN-9
summary: A folder of exactly the limit travels both ways, and one byte more does not.
given:
  settings: { runs: { folder_limit: 8 } }
  files: { project/a.txt: abcd, project/b/c.txt: efgh }
  sandboxes: { box: { agent: [{ write: { workspace/a.txt: ABCD } }] } }
steps:
  - run: { sandbox: box, workspace: project }
    ok: { status: succeeded }
  - expect: { file: project/a.txt, text: ABCD }
  - write: { file: project/d.txt, text: i }
  - run: { sandbox: box, workspace: project }
    error: too-large
