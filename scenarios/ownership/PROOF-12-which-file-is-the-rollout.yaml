# A rollout's header holds Codex's whole system prompt, and a compressed file has only its name to go by.
format: 1
id: PROOF-12
summary: A rollout is known by its name and a header of up to 1 MiB, or by its name alone if it is compressed.
like: OWN-1
vars:
  day: home/.codex/sessions/2026/01/01
  # With its closing brace, 79 bytes.
  open: '{"type":"session_meta","payload":{"id":"0199a213-81c0-7800-8aa1-bbab2a035a53"}'
sweep:
  case:
    - { name: longest-header, file: $rollout, padding: 1048497, found: $any }
    - { name: header-too-long, file: $rollout, padding: 1048498, found: null }
    - { name: compressed, file: "${rollout}.zst", padding: 0, found: $any }
    - { name: of-another-thread, file: "${day}/rollout-1-0199a213-81c0-7800-8aa1-000000000002.jsonl.zst", padding: 0, found: null }
    - { name: not-a-rollout, file: "${day}/copy-${thread}.jsonl", padding: 0, found: null }
steps:
  - remove: ${rollout}
  - write: { file: $case.file, text: { $join: [$open, { $repeat: " ", size: $case.padding }, "}\n"] } }
  - adopt: { session: s, pane: p }
    ok: { link: { rollout: $case.found } }
