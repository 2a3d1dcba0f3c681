# A sandbox has its own umask, so its modes say what the agent did only when set against those that were sent.
format: 1
id: RUN-18
summary: A file keeps its mode, but for the rights that the agent took away and the right to execute.
sweep:
  text: [old, edited]
  case:
    - { name: made-executable, sent: "0640", users: "0640", agents: "0750", gets: "0750" }
    - { name: executable-for-those-who-read, sent: "0604", users: "0604", agents: "0704", gets: "0705" }
    - { name: others-could-execute, sent: "0654", users: "0654", agents: "0754", gets: "0755" }
    - { name: no-longer-executable, sent: "0775", users: "0775", agents: "0664", gets: "0664" }
    - { name: made-private, sent: "0755", users: "0755", agents: "0700", gets: "0700" }
    - { name: opened-up, sent: "0600", users: "0600", agents: "0666", gets: "0600" }
    - { name: umask, sent: "0666", users: "0666", agents: "0644", gets: "0666" }
    - { name: user-made-it-private, sent: "0644", users: "0600", agents: "0644", gets: "0600" }
    - { name: user-opened-it-up, sent: "0600", users: "0644", agents: "0600", gets: "0644" }
given:
  files: { project/file: { text: old, mode: $case.sent }, project/both: old }
  sandboxes: { box: { agent: [{ write: { workspace/both: agent } }, pause] } }
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: agent.paused }
  - write: { file: project/file, text: old, mode: $case.users }
  - write: { file: sandboxes/box/workspace/file, text: $text, mode: $case.agents }
  - write: { file: sandboxes/box/workspace/new, text: new, mode: "0777" }
  - write: { file: project/both, text: old, mode: "0750" }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: project/file, text: $text, mode: $case.gets }
  - expect: { file: project/new, mode: "0755" }
  # To make a file executable is to change it. The agent's version is as private as the user's.
  - expect: { file: project/both, text: old, mode: "0750" }
  - expect: { file: project/both.sandbox, text: agent, mode: "0640" }
  - expect: { file: project, entries: [both, both.sandbox, file, new] }
