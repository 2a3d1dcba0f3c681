format: 1
id: sweep
sweep: { how: kill }
steps:
  - wiat: 1s
