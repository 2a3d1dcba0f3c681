# The sandbox is the agent's to fill, so the runtime must not read whatever it sends.
format: 1
id: RUN-24
summary: However low `folder_limit` is, a reply of 1 MiB is read, and one that is a byte longer is not.
sweep:
  case:
    # The reply holds the sandbox's login and 38 bytes more.
    - { name: at-the-limit, size: 1MiB-38, is: { status: succeeded } }
    - { name: past-it, size: 1MiB-37, is: { code: too-large, message: { $contains: over 1048576 bytes } } }
given:
  settings: { runs: { folder_limit: 8 } }
  files: { sandboxes/box/home/auth.json: { text: { $repeat: x, size: $case.size }, mode: "0600" } }
  sandboxes: { box: { agent: [] } }
steps:
  - run: { as: r, sandbox: box }
  - expect: { result: r, is: $case.is }
