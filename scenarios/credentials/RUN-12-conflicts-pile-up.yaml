# A second conflict on one file overwrote the first one's `.sandbox` copy.
format: 1
id: RUN-12
summary: Each conflict gets a name of its own, and modes stay as the user set them.
given:
  files:
    project/plan.txt: old
    project/plan.txt.sandbox: half merged
    project/run.sh: { text: old, mode: "0764" }
    project/env: { text: old, mode: "0644" }
  sandboxes: { box: { agent: [{ write: { workspace/plan.txt: agent, workspace/run.sh: agent } }, pause] } }
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: agent.paused }
  - write: { file: project/plan.txt, text: user }
  - write: { file: sandboxes/box/workspace/env, text: old, mode: "0600" }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: project/plan.txt, text: user }
  - expect: { file: project/plan.txt.sandbox, text: half merged }
  - expect: { file: project/plan.txt.sandbox-2, text: agent }
  - expect: { file: project/run.sh, text: agent, mode: "0764" }
  - expect: { file: project/env, text: old, mode: "0600" }
