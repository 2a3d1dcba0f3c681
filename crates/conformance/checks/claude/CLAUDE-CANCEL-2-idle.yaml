format: 1
id: CLAUDE-CANCEL-2
summary: An interrupt with no turn is answered, and does not hit the next turn.
level: should
rests-on: Hosts whose Stop loses the race with the end of a turn
harm: The next turn is cancelled, or the host waits for good.
after: connected
alone: true
broken-by: { on: { reply-to: { request: { subtype: interrupt } } }, do: { exit: 1 } }
steps:
  - turn: Say something
  - interrupt
  - turn: Say more
