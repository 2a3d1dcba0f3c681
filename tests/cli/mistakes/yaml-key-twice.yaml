format: 1
id: twice
steps:
  - wait: 1s
    wait: 2s
