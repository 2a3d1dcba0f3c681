# What an agent had learnt was thrown away whenever its provider exited with an error.
format: 1
id: CRED-2
summary: Collect still runs once, before restore, when the provider fails.
like: CRED-1
given:
  sandboxes:
    box:
      agent: [{ write: { instructions/AGENTS.md: Check the quota first. } }, { stderr: out of quota }, { exit: 1 }]
steps:
  - run: { sandbox: box, instructions: rules }
    ok: { status: failed, exit: { code: 1 }, error: { message: out of quota } }
  - expect: { events: { sandbox.call: { op: download } }, are: [{ path: instructions }, { path: workspace }] }
  - expect: { file: rules/AGENTS.md, text: Check the quota first. }
