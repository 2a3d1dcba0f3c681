format: 1
framing: lines
faults:
  - { on: { provider: { n: { $save: n } } }, nth: 2, do: [{ patch: { saved: { $saved: n } } }, duplicate] }
