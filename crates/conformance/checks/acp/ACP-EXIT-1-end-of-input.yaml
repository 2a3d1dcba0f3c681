format: 1
id: ACP-EXIT-1
summary: The agent exits when its input ends, and leaves no process behind.
level: should
rests-on: ACP v1, Transports, "stdio"
harm: Each host that crashes leaves an agent running, with its session files open.
covers: [ACP-SHUTDOWN-001]
after: connected
alone: true
broken-by: { on: end-of-input, do: drop }
steps:
  - new-session
  - turn
  - close: provider
  - expect: { event: { exit: $any, by: provider } }
  - nothing-left
