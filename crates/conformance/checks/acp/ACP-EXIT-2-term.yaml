format: 1
id: ACP-EXIT-2
summary: TERM in the middle of a turn ends the agent and all that it started.
level: should
rests-on: Hosts that signal the one pid that they know
harm: Orphans pile up, and carry on with the turn.
after: connected
alone: true
broken-by: { on: start, do: { leave-child: session } }
steps:
  - new-session
  - begin: { acts: [stall] }
  - signal: { to: provider, signal: TERM }
  - expect: { event: { exit: $any, by: provider } }
  - nothing-left
