format: 1
id: CODEX-EXIT-1
summary: The provider exits when its input ends in mid-turn, and leaves no process behind.
level: should
rests-on: Hosts that crash, which closes the pipe and nothing else
harm: Each crash leaves a provider running, with the thread locked.
after: connected
alone: true
broken-by: { on: end-of-input, do: drop }
steps:
  - new-thread
  - begin: { acts: [stall] }
  - close: provider
  - expect: { event: { exit: $any, by: provider } }
  - nothing-left
