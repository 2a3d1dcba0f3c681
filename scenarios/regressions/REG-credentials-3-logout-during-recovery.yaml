# One request finished an earlier run and began its own, and the host logged out in between. MODEL-merge
# went by the first look at the host's file, and wanted the provider to get a login that was gone.
format: 1
id: REG-credentials-3
summary: A run that follows a logout gets no credential, though its request has read one before.
given:
  sandboxes: { box: { agent: [] } }
  files:
    home/.codex/auth.json: { json: { tokens: { account_id: ann, id_token: old-token }, last_refresh: "2025-12-01T03:00:00Z" } }
steps:
  - fault: { by: runtime, after: { file-open: home/.codex* }, nth: 2, do: { error: EIO } }
  - run: { sandbox: box }
    error: $any
  - hold: { by: runtime, after: { file-sync: home/.codex }, as: recovered }
  - run: { sandbox: box, as: x }
  - reached: recovered
  - remove: home/.codex/auth.json
  - release: recovered
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { file: sandboxes/box/home/auth.json, exists: false }
