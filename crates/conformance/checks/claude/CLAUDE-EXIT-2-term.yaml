format: 1
id: CLAUDE-EXIT-2
summary: TERM in a turn ends the provider and all that it started.
level: should
rests-on: Hosts that signal the one pid that they know
harm: Orphans pile up.
after: connected
alone: true
broken-by: { on: term, do: drop }
steps:
  - begin: { text: Count slowly, acts: [{ say: One }, stall] }
  - signal: { to: provider, signal: TERM }
  - exits
  - nothing-left
