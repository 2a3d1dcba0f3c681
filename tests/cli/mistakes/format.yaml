format: 2
id: future
steps:
  - settle
