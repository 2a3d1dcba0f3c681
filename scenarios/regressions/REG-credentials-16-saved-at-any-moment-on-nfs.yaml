# Where names cannot be exchanged, a file that the user saved between the last look and the rename was overwritten.
format: 1
id: REG-credentials-16
summary: Without an exchange of names, a save before any operation of a restore is kept, and so is the agent's edit.
sweep:
  file: [old.txt, new.txt]
given:
  files: { project/old.txt: old }
  sandboxes: { box: { agent: [{ sleep: 1s }, { write: { "workspace/${file}": agent } }] } }
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - wait: 500ms
  - fault: { by: runtime, before: { rename: "project/${file}" }, times: always, do: { error: EINVAL } }
  - hold: { as: h, by: runtime, before: [{ rename: "project/*" }, { link: "project/*" }, { remove: "project/*" }], nth: each }
  - wait: 1s
  - write: { file: "project/${file}", text: user }
  - release: h
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: "project/${file}", text: user }
  - expect: { file: project, entries: { $each: { $contains: .txt } } }
