# Restore must bring the agent's edits home without undoing what the user did meanwhile.
format: 1
id: RUN-1
summary: Restore applies only what the agent changed, and keeps both sides of a conflict.
given:
  files:
    project/edited.txt: old
    project/removed.txt: old
    project/users.txt: old
    project/both.txt: old
    project/tool.sh: { text: old, mode: "0755" }
    project/out: { link: outside }
    outside/kept.txt: kept
  sandboxes:
    box:
      agent:
        - write: { workspace/edited.txt: agent, workspace/both.txt: agent, workspace/tool.sh: agent, workspace/new/a.txt: agent }
        - remove: workspace/removed.txt
        - pause
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: { agent.paused: {} } }
  - write: { file: project/users.txt, text: user }
  - write: { file: project/both.txt, text: user }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: project, entries: [both.txt, both.txt.sandbox, edited.txt, new, out, tool.sh, users.txt] }
  - expect: { file: project/edited.txt, text: agent, mode: "0644" }
  - expect: { file: project/tool.sh, text: agent, mode: "0755" }
  - expect: { file: project/new/a.txt, text: agent }
  - expect: { file: project/users.txt, text: user }
  - expect: { file: project/both.txt, text: user }
  - expect: { file: project/both.txt.sandbox, text: agent }

  # Links do not travel, so the agent can make a folder where the host has one.
  - sandboxes: { box: { agent: [{ write: { workspace/out/kept.txt: agent } }] } }
  - run: { sandbox: box, workspace: project }
    error: { code: restore-failed, message: { $contains: leads out of the folder } }
  - expect: { file: outside, entries: [kept.txt] }
  - expect: { file: outside/kept.txt, text: kept }
