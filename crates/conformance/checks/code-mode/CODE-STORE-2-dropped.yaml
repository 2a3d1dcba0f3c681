format: 1
id: CODE-STORE-2
summary: What a terminated cell stored is dropped.
level: should
rests-on: Scripts that store several values that belong together
harm: A later script sees half of an update.
after: opened
alone: true
broken-by: { on: { host: { id: 2 } }, do: { set: { /request/request/source: 'store("key", 1); yield_control()' } } }
steps:
  - execute: { id: 2, source: 'store("key", 1); yield_control(); ${hang}' }
  - responded: { id: 2, is: { Yielded: { cell_id: { $save: cell } } } }
  - terminate: { id: 3 }
  - replied: { id: 3, is: { status: ok } }
  - run: { id: 4, source: 'text(typeof load("key"))', gives: [{ text: undefined }] }
