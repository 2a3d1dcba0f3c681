format: 1
id: crash-in-a-turn
summary: Wherever Paperclip's Codex adapter is killed in a turn, the next turn succeeds.
given:
  scripts:
    codex: { otherwise: [{ say: Done. }] }
steps:
  - fault: { by: subject, after: [make-dir, file-write, rename, remove, link, spawn], nth: each, do: kill }
  - request: { method: turn, params: { prompt: First. }, as: first }
  - wait: 10s
  - heal
  - restart: subject
  - request: { method: turn, params: { prompt: Second. } }
    ok: Done.
