# NFS can neither exchange two names nor refuse a taken one. Any other failure of a rename is no licence for a plain one.
format: 1
id: RUN-19
summary: A filesystem with only plain renames takes the login and the edits, and a rename that fails is not tried another way.
like: CRED-5
sweep:
  what:
    - { name: login, act: { home/auth.json: "${at2}" }, file: home/.codex/auth.json, is: "${at2}" }
    - { name: edit, act: { workspace/old.txt: agent }, file: project/old.txt, is: agent }
    - { name: new-file, act: { workspace/new.txt: agent }, file: project/new.txt, is: agent }
  rename:
    - name: unsupported
      error: EINVAL
      then: [{ expect: { result: r, ok: { status: succeeded } } }]
    - name: broken
      error: EIO
      then:
        - expect: { result: r, error: restore-failed }
        - expect: { event: { notice: { method: run/recovered } }, within: 6s }
given:
  files: { project/old.txt: old }
  sandboxes: { box: { agent: [{ write: $what.act }] } }
steps:
  - fault: { by: runtime, before: { rename: $what.file }, do: { error: $rename.error } }
  - run: { as: r, sandbox: box, workspace: project }
  - ${rename.then}
  - expect: { file: $what.file, text: $what.is }
  - expect: { file: home/.codex, entries: [auth.json] }
  - expect: { file: project, entries: { $each: { $ends: .txt } } }
