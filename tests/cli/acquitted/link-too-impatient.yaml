# The settings allow the sandbox less silence than it needs.
format: 1
id: link-too-impatient
seed: 0
best-effort: true
given:
  settings: { runs: { link_silence: 1ms, link_timeout: 1ms } }
steps:
  - sandboxes: { box-c: { agent: [{ sleep: 1ms }] } }
  - run: { sandbox: box-c }
