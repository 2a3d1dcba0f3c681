format: 1
id: variables
vars: { case: { name: a } }
steps:
  - write: { file: "${case.nmae}", text: x }
  - wiat: 1s
