# A file that cannot be read may hold the only live token, so that is not the same as no file.
format: 1
id: CRED-15
summary: An absent sandbox credential is logged; an unreadable one fails restore.
like: CRED-5
steps:
  - sandboxes: { box: { agent: [{ remove: home/auth.json }] } }
  - run: { sandbox: box }
    ok: { status: succeeded }
  - expect: { event: { log: { level: warn, fields: { outcome: absent } } } }
  - expect: { file: home/.codex/auth.json, text: "${at1}" }

  - sandboxes: { box: { agent: [{ write: { home/auth.json: "${at2}" } }] } }
  - fault: { by: sandbox, before: { file-read: "*/home/auth.json" }, times: always, do: { error: EIO } }
  - run: { sandbox: box }
    error: { code: restore-failed, message: { $contains: Input/output error } }
  - expect: { file: home/.codex/auth.json, text: "${at1}" }
