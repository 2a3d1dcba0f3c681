# Codex sends a whole answer in one line. One of over 4 MiB failed its turn and stopped the provider.
format: 1
id: SESSION-20
summary: An answer of Codex's that is longer than the proxy's frames arrives whole.
given:
  scripts: { codex: { turns: [{ say: { $repeat: x, size: 4MiB+1 } }] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: Print it all }
  - expect: { event: { notice: { method: turn/text, params: { text: { $len: 4194305 } } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - never: { notice: { method: session/closed } }
