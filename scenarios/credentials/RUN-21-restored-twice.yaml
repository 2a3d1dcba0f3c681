# A restore that fails is done again from the start, over what it has brought home already.
format: 1
id: RUN-21
summary: Files, folders and links change places, and a second restore changes nothing more.
sweep:
  trouble:
    - { name: flush, at: { file-sync: project }, says: Input/output error }
    - { name: look, at: { stat: project/z.txt }, says: z.txt }
given:
  files:
    project/was-file: old
    project/was-folder/deep.txt: old
    project/gone-on-both-sides.txt: old
    project/both.txt: old
    project/docs/page.md: old
  sandboxes:
    box:
      agent:
        - remove: workspace/was-file
        - remove: workspace/was-folder
        - remove: workspace/gone-on-both-sides.txt
        - write: { workspace/was-file/deep.txt: agent, workspace/was-folder: agent, workspace/both.txt: agent, workspace/z.txt: agent }
        - link: { workspace/docs/up: ./../both.txt, workspace/docs/out: ../../both.txt, workspace/docs/round: up/../../x, workspace/taken: docs }
        - pause
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: agent.paused }
  - remove: project/gone-on-both-sides.txt
  - files: { project/both.txt: user, project/taken: { link: project/both.txt } }
  - fault: { by: runtime, before: $trouble.at, do: { error: EIO } }
  - tell: { to: agent }
  - expect: { result: r, error: { code: restore-failed, message: { $contains: $trouble.says } } }
  - expect:
      events: { log: { message: a file changed on the host and in the sandbox } }
      are: [{ fields: { path: { $ends: /both.txt } } }, { fields: { path: { $ends: /taken } } }]
  - expect: { event: { notice: { method: run/recovered } }, within: 6s }
  - never: { event: { log: { fields: { path: { $ends: /was-file } } } } }
  - expect: { file: project, entries: [both.txt, both.txt.sandbox, docs, taken, taken.sandbox, was-file, was-folder, z.txt] }
  - expect: { file: project/was-file/deep.txt, text: agent }
  - expect: { file: project/was-folder, text: agent }
  - expect: { file: project/docs, entries: [page.md, up] }
  - expect: { file: project/docs/up, text: user }
  - expect: { file: project/taken.sandbox/page.md, text: old }
