format: 1
id: CODE-HELLO-2
summary: A hello with no shared version is rejected with the versions on offer, and the host exits.
level: should
rests-on: The protocol in the Codex source, HandshakeRejectReason
harm: The client cannot tell its user which side to upgrade.
alone: true
broken-by: { on: { host: { type: connection/hello } }, do: { patch: { supportedVersions: [1] } } }
steps:
  - greet:
      frame: { type: connection/hello, supportedVersions: [999], requiredCapabilities: [], optionalCapabilities: [] }
      is: { type: connection/rejected, reason: { type: noCompatibleVersion, supportedVersions: { $contains: 1 } } }
  - exits
