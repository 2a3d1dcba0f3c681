# Too little redaction leaks a key, and too much leaves an error that nobody can read.
format: 1
id: RUN-29
summary: A secret of 8 bytes or more is redacted however it is spelt, and a path or a short word is not.
given:
  files:
    home/.codex/auth.json:
      mode: "0600"
      json:
        spare_key: [in-a-list]
        short_key: seven77
        exact_key: eight888
        file_key: /etc/tls.key
        slash_key: /no-dot-in-it
        dot_key: with.a.dot
        quoted_key: 'a"b/c_d~e'
        nested: '{"api_key": "in-a-text"}'
        url: https://ann:pass-word@host.invalid/x
        model: no-secret
  sandboxes:
    box:
      agent:
        - stdout: in-a-list eight888 /no-dot-in-it with.a.dot in-a-text pass-word sk-12345
        - stdout: 'a"b/c_d~e a\"b/c_d~e a\\\"b/c_d~e a%22b%2Fc_d~e'
        - stdout: seven77 /etc/tls.key no-secret sk-1234 task-sk-12345
steps:
  - run: { sandbox: box }
    ok:
      output: |
        [redacted] [redacted] [redacted] [redacted] [redacted] [redacted] [redacted]
        [redacted] [redacted] [redacted] [redacted]
        seven77 /etc/tls.key no-secret sk-1234 task-sk-12345
