format: 1
flaky:
  CODEX-INTERRUPT-4: "An interrupt sent after the reply to `turn/start` and before `turn/started` gets \"no active turn to interrupt\"."
