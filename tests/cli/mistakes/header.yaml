format: 1
sumary: Several mistakes at the top level.
seed: -1
calm: 5
given:
  file: { a: b }
  settings: { sesions: {}, queue: { interupt_timeout: 1s } }
  programs: { proxy: pupet }
  scripts: { codx: {} }
  files: { ../outside: x, a: { txt: y }, b: { mode: rw } }
steps:
  - settle
