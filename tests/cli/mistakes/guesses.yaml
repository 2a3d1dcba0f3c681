format: 1
id: guesses
vars: { how: restart }
steps:
  - expect: { event: { note: agent.paused } }
  - $how: runtime
