# Restore looks at a name and then acts on it, and the user may do anything to it in between.
format: 1
id: RUN-20
summary: Whatever the user does to a name just as restore takes it, both their work and the agent's stay.
vars:
  run: { run: { as: r, sandbox: box, workspace: project } }
sweep:
  case:
    - name: removes-it
      act: { write: { workspace/old.txt: agent } }
      steps:
        - hold: { as: h, by: runtime, before: { rename: project/old.txt } }
        - $run
        - reached: h
        - remove: project/old.txt
        - release: h
      entries: [old.txt]
      then: [{ expect: { file: project/old.txt, text: agent } }]
    - name: saves-it
      act: { write: { workspace/old.txt: agent } }
      steps:
        - hold: { as: h, by: runtime, before: { rename: project/old.txt } }
        - $run
        - reached: h
        - write: { file: project/old.txt, text: user }
        - release: h
      entries: [old.txt, old.txt.sandbox]
      then: [{ expect: { file: project/old.txt, text: user } }, { expect: { file: project/old.txt.sandbox, text: agent } }]
    - name: saves-it-twice
      act: { write: { workspace/old.txt: agent } }
      steps:
        - hold: { as: h, by: runtime, before: { rename: project/old.txt } }
        - $run
        - reached: h
        - write: { file: project/old.txt, text: first }
        - hold: { as: again, by: runtime, after: { rename: project/old.txt } }
        - release: h
        - reached: again
        - write: { file: project/old.txt, text: second }
        - release: again
      entries: [old.txt, old.txt.sandbox, old.txt.sandbox-2]
      then:
        - expect: { file: project/old.txt, text: second }
        - expect: { file: project/old.txt.sandbox, text: first }
        - expect: { file: project/old.txt.sandbox-2, text: agent }
    - name: takes-the-name-beside-it
      act: { write: { workspace/new.txt: agent } }
      steps:
        - hold: { as: h, by: runtime, before: { rename: project/new.txt } }
        - hold: { as: beside, by: runtime, before: { rename: project/new.txt.sandbox } }
        - $run
        - reached: h
        - write: { file: project/new.txt, text: user }
        - release: h
        - reached: beside
        - write: { file: project/new.txt.sandbox, text: notes }
        - release: beside
      entries: [new.txt, new.txt.sandbox, new.txt.sandbox-2, old.txt]
      then: [{ expect: { file: project/new.txt.sandbox, text: notes } }, { expect: { file: project/new.txt.sandbox-2, text: agent } }]
    - name: takes-it-where-renames-are-plain
      act: { write: { workspace/new.txt: agent } }
      steps:
        - hold: { as: h, by: runtime, after: { file-sync: "project/.*" } }
        - $run
        - reached: h
        - write: { file: project/new.txt, text: user }
        - fault: { by: runtime, before: { rename: project/new.txt }, do: { error: EINVAL } }
        - release: h
      entries: [new.txt, new.txt.sandbox, old.txt]
      then: [{ expect: { file: project/new.txt, text: user } }, { expect: { file: project/new.txt.sandbox, text: agent } }]
given:
  files: { project/old.txt: old }
  sandboxes: { box: { agent: [$case.act] } }
steps:
  - ${case.steps}
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: project, entries: $case.entries }
  - ${case.then}
