format: 1
id: connected
summary: An agent that has been initialized by a client with no capabilities.
steps:
  - connect
