format: 1
id: CODE-HELLO-1
summary: The host picks a version that both know, and ignores optional capabilities that it lacks.
level: must
rests-on: The protocol in the Codex source, ClientHello
harm: A newer client cannot use this host.
alone: true
broken-by: { on: { provider: { type: connection/ready } }, do: { patch: { selectedVersion: 2 } } }
steps:
  - greet:
      frame: { type: connection/hello, supportedVersions: [1, 999], requiredCapabilities: [], optionalCapabilities: [telepathy] }
      is: { type: connection/ready, selectedVersion: 1, capabilities: { $not: { $contains: telepathy } } }
  - open
