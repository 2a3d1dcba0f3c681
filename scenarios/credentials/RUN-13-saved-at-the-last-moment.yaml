# The user saved a file between restore's look at it and its rename.
format: 1
id: RUN-13
summary: A file that the user saves during restore stays, also if the runtime then crashes.
sweep:
  edit:
    - { name: changed, act: { write: { workspace/old.txt: agent } }, file: old.txt }
    - { name: removed, act: { remove: workspace/old.txt }, file: old.txt }
    - { name: created, act: { write: { workspace/new.txt: agent } }, file: new.txt }
given:
  files: { project/old.txt: old }
  sandboxes: { box: { agent: [$edit.act] } }
steps:
  - hold: { as: h, by: runtime, before: { rename: "project/*" } }
  - run: { as: r, sandbox: box, workspace: project }
  - reached: h
  - write: { file: "project/${edit.file}", text: user }
  - fault: { by: runtime, after: [{ rename: "project/*" }, { remove: "project/*" }], nth: each, do: kill }
  - release: h
  - expect: { result: r }
  - heal
  - restart: runtime
  - wait: 1s
  - expect: { file: "project/${edit.file}", text: user }
  - expect: { file: project, entries: { $not: { $contains: { $contains: sessim } } } }
