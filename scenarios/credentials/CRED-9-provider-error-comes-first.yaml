# A restore error took the place of the provider's, which hid why the run had really failed.
format: 1
id: CRED-9
summary: When the provider and restore both fail, the result has the provider's message.
like: CRED-8
given:
  sandboxes:
    box: { agent: [{ write: { workspace/report.txt: half } }, { stderr: provider failed first }, { exit: 1 }] }
steps:
  - fault: { by: sandbox, before: { file-read: "*/workspace/report.txt" }, do: { error: EIO } }
  - run: { sandbox: box }
    ok: { status: failed, error: { message: provider failed first } }
  - expect: { event: { log: { level: warn, fields: { step: restore } } } }
