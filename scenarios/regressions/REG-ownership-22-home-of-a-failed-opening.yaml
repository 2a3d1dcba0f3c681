# The options went back, but the lease kept the wrong account, so no handoff found the rollout.
format: 1
id: REG-ownership-22
summary: An opening that fails leaves the lease's home as it was.
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: hi }
  - wait: 2s
  - open-session: { session: s, env: { CODEX_HOME: "${root}/wrong" } }
    error: $any
  - handoff: { session: s, to: terminal }
