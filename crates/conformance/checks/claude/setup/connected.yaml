format: 1
id: connected
summary: A provider that has answered `initialize`.
steps:
  - connect
