format: 1
id: opened
summary: A host that has answered the hello and opened session `s` as request 1.
steps:
  - greet
  - open
