# INV-5: the lease of session own-b (live at fence 1) names pid 102, but the proof on pty p came
# from another process: pid 104, started 10 ms later
#
# Shrunk from the 40 steps that exploration made of seed 39, with the defect identity-read-once. It
# failed on the fixed schedule and under 8 of 20 other seeds.
format: 1
id: EXPLORE-39
seed: 0
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: own-b, pane: p, as: own-2 }
  - swap: { process: p }
