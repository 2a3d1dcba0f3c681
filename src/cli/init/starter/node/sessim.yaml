# The program that scenarios test. It runs in the simulator, unchanged.
subject: node subject.mjs
# Each of these becomes a step. `request: { method: NAME }` sends any other.
requests:
  add: Adds `amount` to the counter.
  total: Gives the counter.
