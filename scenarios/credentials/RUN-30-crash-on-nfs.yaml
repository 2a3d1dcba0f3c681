# Without an exchange of names an edit takes several steps, and for some of them the user's file is put aside.
format: 1
id: RUN-30
summary: Where names cannot be exchanged, recovery finishes an edit that a crash cut short, and leaves no draft.
given:
  files: { project/a.txt: old }
  sandboxes: { box: { agent: [{ write: { workspace/a.txt: agent } }] } }
steps:
  - fault: { by: runtime, before: { rename: project/a.txt }, times: always, do: { error: EINVAL } }
  - fault: { by: runtime, after: [{ rename: "project/*" }, { link: "project/*" }, { remove: "project/*" }], nth: each, do: kill }
  - run: { as: r, sandbox: box, workspace: project }
  - wait: 1s
  - restart: runtime
  - wait: 1s
  - expect: { file: project/a.txt, text: agent }
  - expect: { file: project, entries: [a.txt] }
