# A rollout that could not be listed was taken for absent, so its old records counted as new, and an
# earlier prompt with the same text confirmed one that never arrived.
format: 1
id: REG-ownership-4
summary: A prompt is not typed while the rollout that would confirm it cannot be read.
after: OWN-1
steps:
  - terminal-prompt: { session: s, text: Run the tests }
  - tell: { to: p, set: { keeps-last: 3 } }
  - fault: { by: runtime, before: list-dir, do: { error: EIO } }
  - terminal-prompt: { session: s, text: Run the tests }
    error: io
