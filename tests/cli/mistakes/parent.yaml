format: 1
id: parent
like: OWN-100
steps:
  - settle
