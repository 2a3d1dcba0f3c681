format: 1
id: mismatch
steps:
  - write: { file: a.json, json: { turns: [{ status: failed }] } }
  - expect: { file: a.json, json: { turns: [{ status: completed }] } }
