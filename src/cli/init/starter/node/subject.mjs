// The way in to your code for scenarios: each function here is a request. Import your own modules, also
// TypeScript ones on Node 22.18 or later, and call them in the place of this counter.
import { readFile, rename, writeFile } from "node:fs/promises";
import { serve } from "sessim/subject";

const total = async () => Number(await readFile("counter", "utf8").catch(() => 0));

serve({
  total,
  // This has a race, for `sessim explore` to find.
  async add({ amount }) {
    const draft = `counter.${crypto.randomUUID()}`;
    await writeFile(draft, `${(await total()) + amount}`);
    await rename(draft, "counter");
  },
});
