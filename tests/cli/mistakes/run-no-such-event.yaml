format: 1
id: no-such-event
steps:
  - start: puppet
  - tell: { to: puppet, exit: 1 }
  - expect: { event: { exit: { code: 0 } }, within: 1s }
