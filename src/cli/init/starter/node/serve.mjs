
// With the npm package installed, `import { serve } from "sessim/subject"` does this and more.
function serve(handlers) {
  const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
  createInterface({ input: process.stdin }).on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    try {
      send({ id, result: (await handlers[method](params)) ?? null });
    } catch ({ code = "failed", message }) {
      send({ id, error: { code, message } });
    }
  });
}
