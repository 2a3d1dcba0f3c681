# yaml-language-server: $schema=../sessim.schema.json
#
# Make this your own bug's story. `list steps` shows the words, your subject's requests among them.
format: 1
id: first
summary: A killed process ends.
steps:
  - start: { program: puppet, as: helper }
  - kill: helper
  - expect: { process: helper, is: { alive: false } }
