# MODEL-disk took the second run's folder for a new one, and wanted the folder above it flushed again.
format: 1
id: REG-credentials-6
summary: A run brings a file home to a folder that the run before it has made.
steps:
  - sandboxes: { box: { agent: [{ write: { workspace/deep/one.txt: one } }] } }
  - run: { sandbox: box }
  - sandboxes: { box: { agent: [{ write: { workspace/two.txt: two } }] } }
  - run: { sandbox: box }
  - power-loss
  - expect: { file: runtime/runs/box/workspace/two.txt, text: two }
