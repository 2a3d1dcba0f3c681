format: 1
id: OPENCODE2-EXIT-1
summary: TERM in the middle of a turn ends the server and all that it started.
level: should
rests-on: Hosts that signal the one pid that they know
harm: Orphans pile up, and keep the port.
after: serving
alone: true
broken-by:
  on: start
  do: { leave-child: session }
steps:
  - open
  - begin: { acts: [stall] }
  - signal: { to: provider, signal: TERM }
  - expect: { event: { exit: $any, by: provider } }
  - nothing-left
