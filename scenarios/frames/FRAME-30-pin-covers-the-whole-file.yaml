# Providers run to hundreds of megabytes, and are hashed in pieces of 1 MiB.
format: 1
id: FRAME-30
summary: The hash that a pin is held to is that of the whole file which the command names.
sweep:
  case:
    - { name: small, size: 3, sha256: cd2eb0837c9b4c962c22d2ff8b5441b7b45805887f051d39bf133b583baf6860 }
    - { name: one-piece, size: 1MiB, sha256: 8f990ba0b577b51cf009ea049368c16bbda1b21e1b93be07a824758bb253c39b }
    - { name: one-byte-more, size: 1MiB+1, sha256: 154b8ed3c2383ce429058768595935faf7851b5c38db2b1732594be1d88bc05a }
given:
  env: { PATH: "${root}/bin" }
  files: { tools/agent: { text: { $repeat: x, size: $case.size }, mode: 0755 } }
  settings:
    sessions:
      providers:
        codex: { command: ["${root}/tools/agent"], sha256: "0000000000000000000000000000000000000000000000000000000000000000" }
        opencode: { command: [nowhere], sha256: "0000000000000000000000000000000000000000000000000000000000000000" }
steps:
  - open-session: { session: s, provider: codex }
    error: { code: pin-mismatch, message: { $contains: "tools/agent has the SHA-256 ${case.sha256}," } }
  - open-session: { session: t }
    error: { code: spawn-failed, message: "cannot read nowhere: it is not on PATH" }
  - never: { spawn: {}, by: runtime }
