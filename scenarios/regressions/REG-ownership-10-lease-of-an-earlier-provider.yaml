# The power failed after a lease was reserved for Codex. Checking that lease stopped the provider of the next open.
format: 1
id: REG-ownership-10
summary: The check of a reserved lease stops only the provider that was started for it.
steps:
  - fault: { by: runtime, before: { file-sync: "*store/sessions*" }, do: power-loss }
  - open-session: { session: s, provider: codex }
    error: $any
  - open-session: { session: s }
