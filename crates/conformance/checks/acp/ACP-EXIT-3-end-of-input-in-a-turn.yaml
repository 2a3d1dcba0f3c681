format: 1
id: ACP-EXIT-3
summary: The agent exits when its input ends in the middle of a turn.
level: should
rests-on: Hosts that crash or are killed
harm: The agent carries on with the turn, unwatched, while the restarted host opens the same session.
after: connected
alone: true
broken-by: { on: end-of-input, do: drop }
steps:
  - new-session
  - begin: { acts: [stall] }
  - close: provider
  - expect: { event: { exit: $any, by: provider } }
