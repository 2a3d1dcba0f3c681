format: 1
id: CODE-EXIT-1
summary: The host exits within 5 s of the end of its input, even with a script in an endless loop.
level: should
rests-on: Clients that crash or are killed
harm: Each client that crashes leaves a host that keeps a core busy.
after: opened
alone: true
broken-by: { on: end-of-input, do: drop }
steps:
  - begin: { id: 2, source: "for (;;) {}" }
  - close: provider
  - exits
  - nothing-left
