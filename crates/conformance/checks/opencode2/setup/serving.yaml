format: 1
id: serving
summary: A server that has printed its address.
steps:
  - launch
