# The power fails before the provider starts, the scenario writes in the sandbox, and the recovery brings that home.
format: 1
id: sandbox-written-before-any-provider
seed: 0
best-effort: true
given:
  sandboxes: { box-a: {} }
  files: { project/a.txt: first, home/.codex/config.toml: "model = \"large\"", home/.codex/AGENTS.md: "Be brief." }
steps:
  - fault: { by: sandbox, before: tcp-read, nth: 7, do: power-loss }
  - run: { sandbox: box-a, bridge: true, workspace: project }
  - write: { file: sandboxes/box-a/workspace/a.txt, text: first, mode: 0755 }
  - run: { sandbox: box-a, workspace: project }
