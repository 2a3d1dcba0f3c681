# The runtime cannot list its store, says so and exits.
format: 1
id: store-unlisted-at-the-start
seed: 0
best-effort: true
steps:
  - fault: { by: runtime, before: list-dir, do: { error: EIO } }
  - terminal-prompt: {}
