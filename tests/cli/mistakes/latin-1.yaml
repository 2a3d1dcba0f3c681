format: 1
id: café
steps:
  - settle
