format: 1
id: CODE-EXIT-2
summary: TERM ends the host and all that it started.
level: should
rests-on: Clients that signal the one pid that they know
harm: Orphans pile up.
after: opened
alone: true
broken-by: { on: term, do: drop }
steps:
  - begin: { id: 2 }
  - signal: { to: provider, signal: TERM }
  - exits
  - nothing-left
