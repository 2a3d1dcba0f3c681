format: 1
id: CODE-HELLO-3
summary: A hello that requires an unknown capability is rejected with its name.
level: must
rests-on: The protocol in the Codex source, HandshakeRejectReason
harm: The client relies on something that the host does not do.
alone: true
broken-by: { on: { host: { type: connection/hello } }, do: { patch: { requiredCapabilities: [] } } }
steps:
  - greet:
      frame: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [telepathy], optionalCapabilities: [] }
      is: { type: connection/rejected, reason: { type: missingRequiredCapability, capability: telepathy } }
  - exits
