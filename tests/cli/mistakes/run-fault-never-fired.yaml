format: 1
id: never-fired
steps:
  - fault: { before: { rename: "*.jsno" }, do: kill }
  - start: puppet
