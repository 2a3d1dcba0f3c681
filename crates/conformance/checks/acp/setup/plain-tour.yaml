format: 1
id: plain-tour
summary: A client with no capabilities has watched the agent use its tools.
steps:
  - connect
  - tour
