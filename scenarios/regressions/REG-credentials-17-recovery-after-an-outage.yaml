# The tries for an earlier run had grown far apart, and a later run's edits waited for the next of them.
format: 1
id: REG-credentials-17
summary: A teardown that fails is tried again after 5 s, however long the run before it took to recover.
given:
  settings: { runs: { link_timeout: 500ms } }
steps:
  - sandboxes: { box: { agent: [{ sleep: 1s }] } }
  - run: { as: first, sandbox: box }
  - expect: { event: { spawn: { name: agent } } }
  - kill: sandbox
  - wait: 78s
  - sandboxes: { box: { agent: [{ write: { workspace/a.txt: agent } }] } }
  - fault: { by: runtime, before: { rename: project/a.txt }, do: { error: EIO } }
  - run: { sandbox: box, workspace: project }
    error: restore-failed
  - wait: 6s
  - expect: { file: project/a.txt, text: agent }
