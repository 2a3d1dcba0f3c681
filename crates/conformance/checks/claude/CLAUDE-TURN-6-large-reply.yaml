format: 1
id: CLAUDE-TURN-6
summary: A reply of 2 MiB arrives whole.
level: should
rests-on: Hosts that show generated files
harm: Long replies are cut short.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { result: short } } }
steps:
  - begin: { acts: [{ say: { $join: [{ $repeat: "word ", size: 2MiB }, end] } }] }
  - ends: { result: { $and: [{ $len: { $gt: 2MiB } }, { $ends: end }] } }
