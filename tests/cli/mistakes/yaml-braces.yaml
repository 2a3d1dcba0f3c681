format: 1
id: braces
steps:
  - prompt: { session: ${name} }
