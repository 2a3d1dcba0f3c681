# Stored values outlive their cells, so without a limit one session could take the memory of all.
format: 1
id: CELL-40
summary: A session holds 64 MiB of values, where an entry counts its key, its JSON and 64 bytes.
steps:
  # Long keys are the quickest way to take up 63 MiB.
  - cell-execute:
      session: s
      source: |
        const stem = "k".repeat(2 ** 20 - 64 - 3);
        for (let i = 10; i < 73; i++) store(stem + i, 0);
    ok: { state: result, error: null }
  - cell-execute:
      session: s
      source: |
        const room = 2 ** 20 - 64 - 'last""'.length;
        const put = (key, size) => { try { store(key, "x".repeat(size)); text("stored") } catch { text("full") } };
        put("last", room + 1);
        put("last", room);
        put("last", room + 1);
        put("more", 0);
        put("last", room - 70);
        put("more", 0);
    ok: { output: [full, stored, full, full, stored, stored], error: null }
  - cell-execute: { session: s, source: 'store("more", 1e3)' }
    ok: { error: { $contains: holds at most 67108864 bytes } }
  - cell-execute: { session: other, source: 'store("more", 1e3)' }
    ok: { error: null }
