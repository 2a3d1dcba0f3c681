format: 1
id: CODEX-EXIT-2
summary: TERM ends an idle provider and all that it started.
level: should
rests-on: Hosts that signal the one pid that they know
harm: Orphans pile up, each with a thread locked.
after: connected
alone: true
broken-by: { on: start, do: { leave-child: session } }
steps:
  - new-thread
  - whole-turn
  - signal: { to: provider, signal: TERM }
  - expect: { event: { exit: $any, by: provider } }
  - nothing-left
