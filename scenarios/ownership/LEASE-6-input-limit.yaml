# The size of typed text is checked before anything else, and must not be off by one.
format: 1
id: LEASE-6
summary: Text of 1 MiB gets as far as looking for its pane, and one byte more is refused for its size.
like: OWN-1
steps:
  - type: { pane: nowhere, text: { $repeat: x, size: 1MiB } }
    error: no-pane
  - type: { pane: p, text: { $repeat: x, size: 1MiB+1 } }
    error: too-large
  - never: { pty-write: {} }
