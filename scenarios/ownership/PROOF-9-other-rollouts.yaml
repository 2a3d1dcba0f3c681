# After a backtrack Codex writes to a new file, so a prompt that ran was reported as unconfirmed.
# It also compresses old files, which were not found.
format: 1
id: PROOF-9
summary: A thread's rollout is found after a backtrack, and when it is compressed.
after: OWN-1
steps:
  - tell: { to: p, backtrack: true }
  - terminal-prompt: { session: s, text: Try it another way }
    ok: { status: started }
  - recover-owner: { session: s }
    ok: { link: { rollout: { $contains: "${thread}_" } } }
  - wait: 1s
  - remove: home/.codex/sessions
  - write: { file: "${rollout}.zst", text: not read }
  - recover-owner: { session: s }
    ok: { stage: null, link: { rollout: { $ends: .jsonl.zst } } }
