format: 1
id: CLAUDE-EXIT-1
summary: After its input ends, the provider finishes the turn and exits.
level: should
rests-on: SDKs, which close stdin after a single prompt
harm: The reply is lost, or the process stays for good.
after: connected
alone: true
broken-by: { on: end-of-input, do: drop }
steps:
  - say: Say something
  - close: provider
  - ends: "${succeeded}"
  - exits
  - nothing-left
