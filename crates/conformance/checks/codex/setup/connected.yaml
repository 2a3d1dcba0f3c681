format: 1
id: connected
summary: A provider that has been initialized.
steps:
  - connect
