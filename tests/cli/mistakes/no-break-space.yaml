format: 1
id: pasted
steps:
  - wait: 1s
